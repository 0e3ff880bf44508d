// The real terraform-provider-google binary behind the real Pulumi bridge, under pulumi-gcp's type tokens.
package main

import (
	"context"
	"os"
	"strings"

	"github.com/pulumi/pulumi-terraform-bridge/v3/dynamic/internal/shim/run"
	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/pf/proto"
	pfbridge "github.com/pulumi/pulumi-terraform-bridge/v3/pkg/pf/tfbridge"
	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfbridge"
	"github.com/pulumi/pulumi/pkg/v3/resource/provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/cmdutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

var resources = map[string]string{
	"google_compute_address":                   "compute.Address",
	"google_compute_disk":                      "compute.Disk",
	"google_compute_instance":                  "compute.Instance",
	"google_compute_instance_group":            "compute.InstanceGroup",
	"google_compute_instance_group_membership": "compute.InstanceGroupMembership",
	"google_container_node_pool":               "container.NodePool",
}

var lookups = map[string]string{
	"google_client_config":                  "organizations.getClientConfig",
	"google_compute_address":                "compute.getAddress",
	"google_compute_disk":                   "compute.getDisk",
	"google_compute_image":                  "compute.getImage",
	"google_compute_instance":               "compute.getInstance",
	"google_compute_instance_group":         "compute.getInstanceGroup",
	"google_compute_instance_group_manager": "compute.getInstanceGroupManager",
	"google_compute_machine_types":          "compute.getMachineTypes",
	"google_compute_network":                "compute.getNetwork",
	"google_compute_subnetwork":             "compute.getSubnetwork",
	"google_container_cluster":              "container.getCluster",
}

// token turns "compute.Instance" into "gcp:compute/instance:Instance".
func token(short string) string {
	module, name, _ := strings.Cut(short, ".")
	return "gcp:" + module + "/" + strings.ToLower(name[:1]) + name[1:] + ":" + name
}

func main() {
	ctx := context.Background()
	server, err := run.LocalProvider(ctx, os.Getenv("TF_PROVIDER_BINARY"))
	if err != nil {
		cmdutil.ExitError(err.Error())
	}
	defer server.Close()
	info := tfbridge.ProviderInfo{
		P:              proto.New(ctx, partialApplies{keepingNulls(ctx, server)}),
		Name:           "gcp",
		ResourcePrefix: "google",
		Version:        "10.2.0",
		MetadataInfo:   tfbridge.NewProviderMetadata([]byte(`{}`)),
		Resources:      map[string]*tfbridge.ResourceInfo{},
		DataSources:    map[string]*tfbridge.DataSourceInfo{},
		// Without a detailed diff the engine silently misses nested replaceOnChanges paths.
		EnableAccuratePFBridgePreview: true,
	}
	for name, short := range resources {
		info.Resources[name] = &tfbridge.ResourceInfo{Tok: tokens.Type(token(short))}
	}
	for name, short := range lookups {
		info.DataSources[name] = &tfbridge.DataSourceInfo{Tok: tokens.ModuleMember(token(short))}
	}
	for _, name := range []string{"google_compute_address", "google_compute_disk", "google_compute_instance"} {
		info.Resources[name].Fields = map[string]*tfbridge.SchemaInfo{"terraform_labels": {Name: "pulumiLabels"}}
	}
	// The wire does not carry MaxItems for attributes.
	one := func() *tfbridge.SchemaInfo { return &tfbridge.SchemaInfo{MaxItemsOne: tfbridge.True()} }
	in := func(name string, field *tfbridge.SchemaInfo) *tfbridge.SchemaInfo {
		return &tfbridge.SchemaInfo{Elem: &tfbridge.SchemaInfo{Fields: map[string]*tfbridge.SchemaInfo{name: field}}}
	}
	instance := info.Resources["google_compute_instance"].Fields
	instance["resource_policies"] = one()
	instance["boot_disk"] = in("initialize_params", in("resource_policies", one()))
	info.SetAutonaming(255, "-")
	err = provider.Main("gcp", func(host *provider.HostClient) (pulumirpc.ResourceProviderServer, error) {
		metadata := pfbridge.ProviderMetadata{PackageSchema: []byte(`{"name":"gcp"}`)}
		bridged, err := pfbridge.NewProviderServer(ctx, host, info, metadata)
		return partialResults{bridged}, err
	})
	if err != nil {
		cmdutil.ExitError(err.Error())
	}
}
