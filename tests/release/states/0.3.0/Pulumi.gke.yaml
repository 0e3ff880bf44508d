config:
  onchange-examples:pools:
    inference:
      cluster: serving
      location: europe-west4
      autoscaling:
        min_node_count: 2
        max_node_count: 10
      node_config:
        machine_type: n2-standard-8
        gcfs_config:
          enabled: true
        secondary_boot_disks:
          - disk_image: global/images/models-v1
            mode: CONTAINER_IMAGE_CACHE
