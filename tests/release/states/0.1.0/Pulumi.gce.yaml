encryptionsalt: v1:wzKkiQMZazg=:v1:cV11cOATRPv4Qs6R:+8/UQIKntTXivFQJki+PsTfeZ+PYMg==
config:
  onchange-examples:sets:
    web:
      data_disks:
        data:
          size: 50
      image: projects/debian-cloud/global/images/family/debian-12
      machine_type: e2-standard-2
      max_unavailable: 1
      network: default
      nodes: [web-0, web-1]
      reserve_external_ip: true
      startup_script: |
        #!/bin/bash
        apt-get install -y nginx
      zone: europe-west4-a
