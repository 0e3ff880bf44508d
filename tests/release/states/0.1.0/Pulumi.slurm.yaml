encryptionsalt: v1:zihzxOolXCw=:v1:AW6Rvcphq5TJfObn:sCDpex1MziFWwu3rpi/TDlHXyGR7Jw==
config:
  onchange-examples:groups:
    general:
      cluster_name: hpc
      compute_init_enable: [compute, etc_hosts, nfs]
      control_address: 10.0.0.10
      extra_volumes:
        scratch:
          size: 100
      flavor: m1.large
      image_id: rocky-9.5
      networks:
        - name: cluster
          network_id: cluster-network
      nodes: [compute-0, compute-1, compute-2]
      on_change:
        image: ignore
    interactive:
      cluster_name: hpc
      flavor: m1.medium
      floating_ips:
        login-0: 203.0.113.10
      image_id: rocky-9.5
      networks:
        - name: cluster
          network_id: cluster-network
      nodes: [login-0]
      on_change:
        image: in_place
      role: login
