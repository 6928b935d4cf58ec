package gateway

import (
	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/alerts"
	"github.com/tickside/tickside/gateway/internal/barclose"
	"github.com/tickside/tickside/gateway/internal/marketdata"
)

func (s *Server) serveAlerts(prices *marketdata.Market) {
	s.barCloses = barclose.New(prices)
	s.alerts = alerts.New(alerts.Options{
		Store: s.store, Market: prices, Scheduler: s.barCloses,
		DataDir: s.options.DataDir, Ephemeral: s.options.Ephemeral,
	})
	handle(s, api.SetAlert, s.alerts.Set)
	handle(s, api.DeleteAlert, s.alerts.Delete)
	handle(s, api.GetAlerts, s.alerts.Get)
}
