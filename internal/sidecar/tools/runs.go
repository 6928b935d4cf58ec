package tools

import (
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/sidecar/backtests"
	"github.com/tickside/tickside/internal/sidecar/tools/compat"
)

// startStrategy reads a named config or YAML here, so that a gateway is only ever given a spec.
func startStrategy(options Options) *Tool {
	route := api.StartStrategy.Route()
	bySpec := forward(options, route)
	return raw(route, func(ctx context.Context, arguments []byte) (*memory.Buffer, error) {
		request, err := jsonbind.Decode[api.RunRequest](arguments, compat.ArgumentAliases(route.Name))
		if err != nil {
			return nil, err
		}
		if request.Spec != nil {
			return bySpec.run(ctx, arguments)
		}
		request.Spec, err = readSpec(options, request)
		if err != nil {
			return nil, err
		}
		request.Config, request.YAML = "", ""
		return bySpec.run(ctx, jsonbind.MustMarshal(request))
	})
}

func readSpec(options Options, request *api.RunRequest) (*api.BacktestSpec, error) {
	name, text := "strategy.yaml", []byte(request.YAML)
	if request.Config != "" {
		entry, err := options.Configs.Find(request.Config)
		if err != nil {
			return nil, err
		}
		name = entry.Name
		if text, err = options.Configs.Read(entry); err != nil {
			return nil, err
		}
	}
	spec, _, err := backtests.ParseSpec(name, text)
	return spec, err
}
