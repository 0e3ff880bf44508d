config:
  onchange-examples:servers:
    db:
      hostname: db-1
      domain: example.com
      datacenter: fra02
      os_reference_code: UBUNTU_22_64
      # This orders a server. To adopt one, put its hardware id here instead, as existing: "1234567".
      fixed_config_preset: 1U_4210S_384GB_2X4TB_RAID_1
