package gateway

import (
	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/runner"
)

func (s *Server) serveRuns(prices *marketdata.Market) {
	s.runs = runner.New(runner.Options{
		Store: s.store, Desk: s.desk, Market: prices, Scheduler: s.barCloses, Now: s.options.Now,
	})
	s.runs.Publish(s.options.Recorder.Metrics)
	handle(s, api.StartStrategy, s.runs.Start)
	handle(s, api.StopStrategy, s.runs.Stop)
	handle(s, api.GetStrategies, s.runs.Get)
}
