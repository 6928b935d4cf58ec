package gateway

import (
	"context"

	"github.com/tickside/tickside/api"
)

func (s *Server) serveRuns() {
	unsupported := api.Errorf(api.Unsupported, "this gateway does not run strategies")
	handle(s, api.StartStrategy, func(context.Context, *api.RunRequest) (*api.Run, error) { return nil, unsupported })
	handle(s, api.StopStrategy, func(context.Context, *api.StopRunRequest) (*api.Run, error) { return nil, unsupported })
	handle(s, api.GetStrategies, func(context.Context, *api.RunsQuery) (*api.Runs, error) {
		return &api.Runs{Runs: []api.Run{}}, nil
	})
}
