config:
  onchange-examples:prefix: slz
  onchange-examples:vpcs:
    - name: management
      id: management-vpc
      subnets:
        - {name: zone-1, id: management-subnet-1, zone: eu-de-1}
    - name: workload
      id: workload-vpc
      subnets:
        - {name: zone-1, id: workload-subnet-1, zone: eu-de-1}
        - {name: zone-2, id: workload-subnet-2, zone: eu-de-2}
  onchange-examples:vsi:
    - name: jump
      vpc_name: management
      image_id: ubuntu-24-04
      profile: cx2-2x4
      ssh_key_ids: [operators]
      floating_ip: true
    - name: app
      vpc_name: workload
      image_id: ubuntu-24-04
      profile: bx2-4x16
      ssh_key_ids: [operators]
      max_unavailable: 1
      volumes:
        data:
          capacity: 100
  onchange-examples:user_data:
    workload:
      user_data: |
        #cloud-config
        packages:
          - nginx
