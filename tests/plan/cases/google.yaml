a disk that would shrink is refused:
  component: GceInstanceSet
  arguments: {data_disks: {data: {size: 10}}}
  state:
    component a: {instance_ids: {n0: i-1}, record: {version: 3, members: {n0: {name: a-n0}}}}
    disk a-n0-data: {id: d-1, name: a-n0-data, zone: europe-west4-a, size: 20}
  refused: [size]

a pool that scales itself starts its successor at its own size:
  component: GkeNodePool
  arguments: {autoscaling: {min_node_count: 2, max_node_count: 30}}
  state: &grown
    component a: &component {pool_id: p-1, record: {version: 3, members: {a: {name: a}}}}
    pool a: {id: p-1, nodeCount: 20, nodeLocations: [a, b]}
  plan:
    a: {status: in_service, starts_with: 20, ignores: [initialNodeCount]}

but not above its limit:
  component: GkeNodePool
  arguments: {autoscaling: {total_min_node_count: 2, total_max_node_count: 10}}
  state: *grown
  plan:
    a: {starts_with: 5}

a successor that no update has finished with:
  component: GkeNodePool
  state:
    component a: *component
    pool a: {id: p-2}
  plan:
    a: {status: unconfirmed, replace_if_unfinished: true}
