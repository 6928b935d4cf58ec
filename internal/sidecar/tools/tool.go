package tools

import (
	"cmp"
	"context"
	"reflect"
	"sync"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/sidecar/tools/compat"
)

// Tool is an operation that can be called with JSON arguments.
type Tool struct {
	api.Spec
	FurtherScopes []FurtherScope
	// The schemas are built on first use, which keeps start-up quick.
	InputSchema, OutputSchema func() *jsonbind.Schema

	input  reflect.Type
	briefs *sync.Map // encoded entries, by the names of the reference tools beside them
	run    func(ctx context.Context, arguments []byte) (*memory.Buffer, error)
}

// raw makes a tool that decodes and encodes for itself.
func raw(route api.Route, run func(context.Context, []byte) (*memory.Buffer, error)) *Tool {
	return &Tool{
		Spec: route.Spec, FurtherScopes: furtherScopesOf(route), input: route.Input, briefs: new(sync.Map), run: run,
		InputSchema:  sync.OnceValue(func() *jsonbind.Schema { return jsonbind.InputSchema(route.Input) }),
		OutputSchema: sync.OnceValue(func() *jsonbind.Schema { return resultSchema(route.Output) }),
	}
}

// Define makes a tool that the sidecar runs.
func Define[In, Out any](operation api.Operation[In, Out], run func(context.Context, *In) (*Out, error)) *Tool {
	route := operation.Route()
	return raw(route, func(ctx context.Context, arguments []byte) (*memory.Buffer, error) {
		input, err := jsonbind.Decode[In](arguments, compat.ArgumentAliases(operation.Name))
		if err != nil {
			return nil, err
		}
		output, err := run(ctx, input)
		if err != nil {
			return nil, err
		}
		encoded, err := jsonbind.Marshal(output)
		return memory.Holding(warnOfCut(ctx, route.Output, encoded, input)), err
	})
}

// replyCopies counts a reply as built, encoded, sent and read, with room to grow.
const replyCopies = 6

// sized is an input whose reply may be large.
type sized interface{ ReplyBytes() int64 }

// forward makes a tool that the gateway runs. Its result passes through as it is.
func forward(options Options, route api.Route) *Tool {
	return raw(route, func(ctx context.Context, arguments []byte) (*memory.Buffer, error) {
		input := reflect.New(route.Input).Interface()
		err := jsonbind.DecodeInto(input, arguments, compat.ArgumentAliases(route.Name))
		if err == nil {
			err = cmp.Or(options.permitReads(ctx, input), options.permitTrade(ctx, input))
		}
		if err == nil && route.Effect.Writes && options.BeforeWrite != nil {
			err = options.BeforeWrite(ctx, route.Spec, input)
		}
		if err != nil {
			return nil, err
		}
		var size int64
		if input, ok := input.(sized); ok {
			size = replyCopies * input.ReplyBytes()
		}
		release, err := options.Budget.Reserve(ctx, size)
		if err != nil {
			return nil, err
		}
		encoded, err := client.Forward(ctx, options.Gateway, route.Spec, input)
		if err != nil {
			release()
			return nil, err
		}
		return memory.Holding(warnOfCut(ctx, route.Output, encoded, input)).WithReservation(release), nil
	})
}
