package gateway_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/marketdata/demo"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/files"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/gateway/internal/upstream"
	"github.com/tickside/tickside/internal/platform/telemetry"
	"github.com/tickside/tickside/internal/trading/barfile"
)

// untouched is a broker with prices, which panics if it is asked for anything.
type untouched struct {
	broker.Broker
	remote.Source
}

func (untouched) Mode() api.Mode                               { return api.Practice }
func (untouched) Capabilities(api.AssetClass) api.Capabilities { return api.Capabilities{} }

func TestTheChainIsFilesBrokersPublicFeedsDemo(t *testing.T) {
	var settings config.Config
	for _, key := range []string{"zeta 1", "acme 2", "zeta 3"} {
		settings.Accounts = append(settings.Accounts, config.Account{
			Key: key, DriverName: key[:4], Policy: config.DefaultPolicy(),
			Driver: &config.Broker{Open: func(upstream.Env) (broker.Broker, error) { return untouched{}, nil }},
		})
	}
	folder, err := files.New(t.TempDir(), barfile.Options{}, time.Now)
	if err != nil || settings.AddFeeds([]string{"yahoo", "binance"}) != nil {
		t.Fatal(err)
	}
	chain := feed.NewChain(folder, demo.New(time.Now))
	s, err := gateway.New(gateway.Options{
		Token: "token", Feeds: chain, Now: time.Now, Config: settings, StateDir: t.TempDir(),
		Recorder: telemetry.NewMetrics().Recorder("gateway", slog.LevelDebug),
	})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Stop()
	var names []string
	for _, source := range chain.Feeds() {
		names = append(names, source.Name())
	}
	if got := strings.Join(names, " "); got != "files zeta acme zeta-2 yahoo binance demo" {
		t.Errorf("the chain is %s", got)
	}
}
