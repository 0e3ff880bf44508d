config:
  onchange-examples:sets:
    web:
      nodes: [web-0, web-1]
      zone: europe-west4-a
      machine_type: e2-standard-2
      image: projects/debian-cloud/global/images/family/debian-12
      network: default
      reserve_external_ip: true
      data_disks:
        data:
          size: 50
      max_unavailable: 1
      startup_script: |
        #!/bin/bash
        apt-get install -y nginx
