// When a create or an update fails halfway, pulumi-gcp saves what the provider says is there, with the error.
// The bridge's path for provider binaries drops that state, so a pool in ERROR would be forgotten. This keeps it.
package main

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/structpb"
)

type reasonsKey struct{}

// partialApplies is below the bridge. It hides the errors of an apply that left a resource, and hands them upwards.
type partialApplies struct{ tfprotov6.ProviderServer }

func (p partialApplies) ApplyResourceChange(
	ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest,
) (*tfprotov6.ApplyResourceChangeResponse, error) {
	resp, err := p.ProviderServer.ApplyResourceChange(ctx, req)
	reasons, isWanted := ctx.Value(reasonsKey{}).(*[]string)
	if err != nil || !isWanted || resp.NewState == nil {
		return resp, err
	}
	if isGone, err := resp.NewState.IsNull(); err != nil || isGone {
		return resp, err
	}
	var warnings []*tfprotov6.Diagnostic
	for _, each := range resp.Diagnostics {
		if each.Severity == tfprotov6.DiagnosticSeverityError {
			*reasons = append(*reasons, strings.TrimSpace(each.Summary+" "+each.Detail))
		} else {
			warnings = append(warnings, each)
		}
	}
	resp.Diagnostics = warnings
	return resp, nil
}

// partialResults is above the bridge, and gives the engine those errors together with the state.
type partialResults struct {
	pulumirpc.ResourceProviderServer
}

func (p partialResults) Create(ctx context.Context, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	var reasons []string
	resp, err := p.ResourceProviderServer.Create(context.WithValue(ctx, reasonsKey{}, &reasons), req)
	if err == nil && reasons != nil {
		return nil, initFailed(resp.Id, resp.Properties, reasons)
	}
	return resp, err
}

func (p partialResults) Update(ctx context.Context, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	var reasons []string
	resp, err := p.ResourceProviderServer.Update(context.WithValue(ctx, reasonsKey{}, &reasons), req)
	if err == nil && reasons != nil {
		return nil, initFailed(req.Id, resp.Properties, reasons)
	}
	return resp, err
}

func initFailed(id string, state *structpb.Struct, reasons []string) error {
	detail := pulumirpc.ErrorResourceInitFailed{Id: id, Properties: state, Reasons: reasons}
	return rpcerror.WithDetails(rpcerror.New(codes.Unknown, reasons[0]), &detail)
}
