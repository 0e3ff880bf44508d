config:
  onchange-examples:servers:
    db:
      datacenter: fra02
      domain: example.com
      fixed_config_preset: 1U_4210S_384GB_2X4TB_RAID_1
      # This orders a server. To adopt one instead, add its hardware id: import_id: "1234567"
      hostname: db-1
      os_reference_code: UBUNTU_22_64
