encryptionsalt: v1:9+ekGeYW75E=:v1:u06EEswwFfyIx/Ev:q/stHBN2maNHCPBOgkzBgBel/zYQfQ==
config:
  onchange-examples:pools:
    inference:
      autoscaling:
        max_node_count: 10
        min_node_count: 2
      cluster: serving
      location: europe-west4
      node_config:
        gcfs_config:
          enabled: true
        machine_type: n2-standard-8
        secondary_boot_disks:
          - disk_image: global/images/models-v1
            mode: CONTAINER_IMAGE_CACHE
