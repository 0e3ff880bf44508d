a new member:
  component: ComputeGroup
  arguments: {extra_volumes: {data: {size: 10}, scratch: {size: 10, retain: false}}}
  plan:
    n0: {status: new, replaced_by: [imageId], replace_if_unfinished: true, retained: [a-n0-data]}

a new image replaces by default:
  component: ComputeGroup
  arguments: {image_id: image-2, networks: &no-port [{name: net, network_id: net-1, own_port: false}]}
  state: &deployed
    component a: &component
      instance_ids: {n0: s-1}
      record: {version: 3, members: {n0: {name: a-n0}}}
    server a-n0: &server {id: s-1, name: a-n0, imageId: image-1, flavorName: small, created: today, powerState: active}
  plan:
    n0: {status: in_service, expected: disturbed, replaced_by: [imageId], replace_if_unfinished: false}

a deferred image is ignored:
  component: ComputeGroup
  arguments: &deferred {nodes: [n0, n1], image_id: image-2, on_change: {image: ignore}, networks: *no-port}
  state: *deployed
  plan:
    n0: {ignores: [imageId, blockDevices, powerState]}

a roll releases the member that it names, and no other:
  component: ComputeGroup
  arguments: *deferred
  roll: {machines: [a-n1], intents: {image: in_place}}
  plan:
    n0: {ignores: [imageId]}
    n1: {does_not_ignore: [imageId]}

a renamed component finds its server by its name in the cloud:
  component: ComputeGroup
  arguments: {networks: *no-port}
  state:
    component old: {instance_ids: {n0: s-1}, record: {version: 3, members: {n0: {name: old-n0}}}}
    server old-n0: *server
  plan:
    n0: {status: in_service, deployed_as: old-n0}

a server that an unfinished update made:
  component: ComputeGroup
  arguments: {image_id: image-2, networks: *no-port}
  state:
    component a: *component
    server a-n0: {<<: *server, id: s-2}
  plan:
    n0: {status: changed, expected: disturbed_again, replace_if_unfinished: false}

a server whose creation failed:
  component: ComputeGroup
  state:
    component a: *component
    server a-n0: {id: s-2, name: a-n0, powerState: active}
  plan:
    n0: {status: unconfirmed, expected: down, replace_if_unfinished: true, does_not_ignore: [powerState]}

the same after a refresh:
  component: ComputeGroup
  state:
    component a: *component
    server a-n0: {<<: *server, id: s-2, powerState: error}
  plan:
    n0: {status: build_failed, expected: down, does_not_ignore: [powerState]}

a server that has failed since it came up is not replaced:
  component: ComputeGroup
  state:
    component a: *component
    server a-n0: {<<: *server, powerState: error}
  plan:
    n0: {status: in_error, replace_if_unfinished: false}

a new server that lacks its attachment:
  component: ComputeGroup
  arguments: {extra_volumes: {data: {size: 10}}}
  state:
    component a: *component
    server a-n0: {<<: *server, id: s-2}
    volume a-n0-data: {id: v-1, name: a-n0-data, size: 10}
  plan:
    n0: {status: incomplete, expected: down}

a member whose server is gone:
  component: ComputeGroup
  state:
    component a: *component
  plan:
    n0: {status: missing, expected: down}

a member that an update left drained:
  component: ComputeGroup
  state:
    <<: *deployed
    stack p-dev: {"onchange:drained": {a-n0: restart}}
  plan:
    n0: {status: drained, expected: down}

a component of release 0.1.0 has no record:
  component: ComputeGroup
  state:
    component a: {instance_ids: {n0: s-1}}
    server a-n0: {<<: *server, userData: digest, networks: [{port: p-1, accessNetwork: true}]}
  plan:
    n0: {status: in_service}

a server that release 0.1.0 imported has no ports in its state, and needs its ids:
  component: ComputeGroup
  state:
    component a: {instance_ids: {n0: s-1}}
    server a-n0: *server
  refused: [existing.n0]
  plan: {}
