config:
  onchange-examples:groups:
    general:
      cluster_name: hpc
      nodes: [compute-0, compute-1, compute-2]
      image_id: rocky-9.5
      flavor: m1.large
      networks:
        - name: cluster
          network_id: cluster-network
      extra_volumes:
        scratch:
          size: 100
      compute_init_enable: [compute, etc_hosts, nfs]
      control_address: 10.0.0.10
      on_change:
        image: ignore
    interactive:
      cluster_name: hpc
      role: login
      nodes: [login-0]
      image_id: rocky-9.5
      flavor: m1.medium
      networks:
        - name: cluster
          network_id: cluster-network
      floating_ips:
        login-0: 203.0.113.10
      on_change:
        image: in_place
