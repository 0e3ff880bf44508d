// After a create, the provider's SDK plans an empty list or map for each null one, and means no change by it.
// The bridge's path for provider binaries would report each of them as added.
package main

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

type nullsKept struct {
	tfprotov6.ProviderServer
	schemas func() (*tfprotov6.GetProviderSchemaResponse, error)
}

func keepingNulls(ctx context.Context, server tfprotov6.ProviderServer) nullsKept {
	return nullsKept{server, sync.OnceValues(func() (*tfprotov6.GetProviderSchemaResponse, error) {
		return server.GetProviderSchema(ctx, &tfprotov6.GetProviderSchemaRequest{})
	})}
}

func (p nullsKept) GetProviderSchema(
	context.Context, *tfprotov6.GetProviderSchemaRequest,
) (*tfprotov6.GetProviderSchemaResponse, error) {
	return p.schemas()
}

func (p nullsKept) PlanResourceChange(
	ctx context.Context, req *tfprotov6.PlanResourceChangeRequest,
) (*tfprotov6.PlanResourceChangeResponse, error) {
	resp, err := p.ProviderServer.PlanResourceChange(ctx, req)
	if err != nil || resp.PlannedState == nil {
		return resp, err
	}
	schemas, err := p.schemas()
	if err != nil {
		return nil, err
	}
	kind := schemas.ResourceSchemas[req.TypeName].ValueType()
	prior, err := req.PriorState.Unmarshal(kind)
	if err != nil {
		return nil, err
	}
	planned, err := resp.PlannedState.Unmarshal(kind)
	if err != nil {
		return nil, err
	}
	planned, err = tftypes.Transform(planned, func(path *tftypes.AttributePath, value tftypes.Value) (tftypes.Value, error) {
		found, _, err := tftypes.WalkAttributePath(prior, path)
		if before, isValue := found.(tftypes.Value); err == nil && isValue && before.IsNull() && isEmpty(value) {
			return before, nil
		}
		return value, nil
	})
	if err != nil {
		return nil, err
	}
	packed, err := tfprotov6.NewDynamicValue(kind, planned)
	resp.PlannedState = &packed
	return resp, err
}

func isEmpty(value tftypes.Value) bool {
	var list []tftypes.Value
	var entries map[string]tftypes.Value
	return value.As(&list) == nil && len(list) == 0 || value.As(&entries) == nil && len(entries) == 0
}
