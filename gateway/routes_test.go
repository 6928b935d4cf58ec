package gateway_test

import (
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway"
	"github.com/tickside/tickside/internal/platform/telemetry"
)

func TestAGatewayStartsOnlyIfItsHandlersMatchTheRoutes(t *testing.T) {
	routes := api.Routes
	t.Cleanup(func() { api.Routes = routes })
	isQuote := func(route api.Route) bool { return route.Name == api.GetQuote.Name }
	for name, table := range map[string][]api.Route{
		"no_handler": append(slices.Clone(routes), api.Route{Spec: api.Spec{Name: "no_handler"}, InGateway: true}),
		"get_quote":  slices.DeleteFunc(slices.Clone(routes), isQuote),
	} {
		api.Routes = table
		recorder := telemetry.NewMetrics().Recorder("gateway", slog.LevelDebug)
		_, err := gateway.New(gateway.Options{Token: "token", Now: time.Now, Recorder: recorder, StateDir: t.TempDir()})
		if err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("got %v, want an error that names %s", err, name)
		}
	}
}
