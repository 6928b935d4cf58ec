package config_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/gateway/internal/upstream"
	"github.com/tickside/tickside/internal/fake/mt5test"
	"github.com/tickside/tickside/internal/fake/oandatest"
	"github.com/tickside/tickside/internal/sidecar/reference"
)

// openDriver opens an account with those settings, and contacts nothing.
func openDriver(t *testing.T, settings string) broker.Broker {
	t.Helper()
	loaded, err := config.Parse("accounts: [{key: k, "+settings+"}]", nil)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	database := store.New(dir)
	t.Cleanup(func() { _ = database.Close() })
	driver, err := loaded.Accounts[0].Driver.(*config.Broker).Open(upstream.Env{
		Key: "k", StateDir: dir, Now: time.Now, Store: database,
	})
	if err != nil {
		t.Fatal(err)
	}
	return driver
}

func mt5Settings(fake *mt5test.Fake) string {
	return "driver: mt5, url: '" + fake.Address() + "', token: " + mt5test.Token
}

func oandaSettings(fake *oandatest.Fake) string {
	return "driver: oanda, practice: true, url: '" + fake.URL + "', account: " + oandatest.Account + ", token: " +
		oandatest.Token
}

func mt4Settings(dir, login string) string {
	return "driver: mt4, dir: '" + dir + "', login: " + login + ", timezone: NewYork+7, practice: true, symbols: " +
		"{EURUSD: {assetClass: forex, baseCurrency: EUR, currency: USD, tick: 0.00001, lotSize: 100000, step: " +
		"1000, leverage: 30}}"
}

var update = flag.Bool("update", false, "rewrite the generated tables")

func TestGeneratedCapabilityTablesAreCurrent(t *testing.T) {
	column := func(name, settings string, class api.AssetClass) reference.Column {
		return reference.Column{Name: name, Capabilities: openDriver(t, settings).Capabilities(class)}
	}
	// Whether an account hedges is known only once its broker has been asked.
	asked := func(name, settings string) reference.Column {
		driver := openDriver(t, settings)
		if _, err := driver.Account(t.Context()); err != nil {
			t.Fatal(err)
		}
		return reference.Column{Name: name, Capabilities: driver.Capabilities("")}
	}
	mt5Netting, oandaHedging := mt5test.New(t, time.Now), oandatest.New(t)
	mt5Netting.Do(func() { mt5Netting.MarginMode = 0 })
	oandaHedging.Do(func() { oandaHedging.Hedging = true })
	const alpaca = "driver: alpaca, url: 'http://127.0.0.1:1', keyID: a, secretKey: b"
	const kite = "driver: kite, url: 'http://127.0.0.1:1', apiKey: a, token: b"
	const kiteIntraday = kite + ", product: MIS, derivativeProduct: MIS"
	brokers := []reference.Broker{
		{Name: "OANDA", Columns: []reference.Column{
			asked("Netting account", oandaSettings(oandatest.New(t))),
			asked("Hedging account", oandaSettings(oandaHedging)),
		}},
		{Name: "Alpaca", Columns: []reference.Column{
			column("Stocks", alpaca, api.Stock), column("Crypto", alpaca, api.Crypto),
			column("Options", alpaca, api.Option),
		}},
		{Name: "Kite", Columns: []reference.Column{
			column("Shares, CNC", kite, api.Stock), column("Shares, MTF", kite+", product: MTF", api.Stock),
			column("Shares, MIS", kiteIntraday, api.Stock),
			column("Futures, NRML", kite, api.Future), column("Futures, MIS", kiteIntraday, api.Future),
			column("Options, NRML", kite, api.Option), column("Options, MIS", kiteIntraday, api.Option),
		}},
		{Name: "MetaTrader 5", Columns: []reference.Column{
			asked("Netting account", mt5Settings(mt5Netting)),
			asked("Hedging account", mt5Settings(mt5test.New(t, time.Now))),
		}},
		{Name: "MetaTrader 4", Columns: []reference.Column{
			column("Every account", mt4Settings(t.TempDir(), "1"), ""),
		}},
	}
	const path = "../../docs/brokers/capabilities.md"
	want, err := reference.Capabilities(brokers)
	if err == nil && *update {
		err = os.WriteFile(path, []byte(want), 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
	if page, err := os.ReadFile(path); err != nil || string(page) != want {
		t.Errorf("%s is out of date (%v); run: %s", path, err, reference.Refresh)
	}
	pages, _ := filepath.Glob("../../docs/brokers/*.md")
	if pages = slices.DeleteFunc(pages, func(page string) bool { return page == path }); len(pages) != len(brokers) {
		t.Errorf("there are %d capability tables for the pages %v", len(brokers), pages)
	}
}
