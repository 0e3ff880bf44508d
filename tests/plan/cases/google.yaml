a disk that would shrink is refused:
  component: GceInstanceSet
  arguments: {data_disks: {data: {size: 10}}}
  state:
    component a: {instance_ids: {n0: i-1}, record: {version: 3, members: {n0: {name: a-n0}}}}
    disk a-n0-data: {id: d-1, name: a-n0-data, zone: europe-west4-a, size: 20}
  refused: [size]

a pool with local SSDs is replaced for a new machine type:
  component: GkeNodePool
  arguments: {node_config: {machine_type: c3-standard-8-lssd}}
  state:
    component a: &component {pool_id: p-1, record: {version: 3, members: {a: {name: a}}}}
    pool a: {id: p-1, cluster: cluster, location: europe-west4, nodeDrainConfigs: [{respectPdbDuringNodePoolDeletion: true}], nodeConfig: {machineType: c3-standard-4-lssd}}
  plan:
    a: {status: in_service, effects: [replace], ignores: [initialNodeCount]}

so is one that asked for them:
  component: GkeNodePool
  arguments: {node_config: {machine_type: n2-standard-8}}
  state:
    component a: *component
    pool a: {id: p-1, cluster: cluster, location: europe-west4, nodeDrainConfigs: [{respectPdbDuringNodePoolDeletion: true}], nodeConfig: {machineType: n2-standard-4, ephemeralStorageLocalSsdConfig: {localSsdCount: 2}}}
  plan:
    a: {replaced_by: [nodeConfig.machineType]}

but not one that has none:
  component: GkeNodePool
  arguments: {node_config: {machine_type: n2-standard-8}}
  state:
    component a: *component
    pool a: {id: p-1, cluster: cluster, location: europe-west4, nodeDrainConfigs: [{respectPdbDuringNodePoolDeletion: true}], nodeConfig: {machineType: n2-standard-4, localSsdCount: 0}}
  plan:
    a: {effects: [roll]}

a successor that no update has finished with:
  component: GkeNodePool
  state:
    component a: *component
    pool a: {id: p-2}
  plan:
    a: {status: unconfirmed, replace_if_unfinished: true}
