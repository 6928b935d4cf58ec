package config

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/gateway/internal/timezone"
	"github.com/tickside/tickside/gateway/internal/upstream"
)

type acmeTerms struct {
	Lot api.Decimal `config:"lot,required"`
}

type acmeSettings struct {
	Token    string               `config:"token,required"`
	Practice *bool                `config:"practice"`
	Retries  int                  `config:"retries"`
	Zone     timezone.Zone        `config:"zone"`
	Markets  []string             `config:"markets"`
	Terms    map[string]acmeTerms `config:"terms"`
}

func TestAServiceReadsItsOwnSettings(t *testing.T) {
	var got acmeSettings
	opened := errors.New("opened")
	drivers["acme"] = brokerOf(func(s acmeSettings, _ upstream.Env) (broker.Broker, error) {
		got = s
		return nil, opened
	})
	feeds["acme"] = feedOf(func(s acmeSettings, _ upstream.Env) (remote.Source, error) { got = s; return nil, opened })
	defer delete(drivers, "acme")
	defer delete(feeds, "acme")
	parse := func(text string) (*Config, error) { return Parse(text, func(string) string { return "hunter2" }) }

	parsed, err := parse(`
accounts: [{key: a, driver: acme, token: "${T}", practice: false, retries: 2, zone: NewYork+7,
  markets: [x, y], terms: {EURUSD: {lot: 0.1}}}]
feeds: [{token: other, name: acme}]`)
	if err != nil {
		t.Fatal(err)
	}
	_, err = parsed.Accounts[0].Driver.(*Broker).Open(upstream.Env{})
	zone, _ := timezone.ParseZone(timezone.NewYorkPlus7)
	want := acmeSettings{
		"hunter2", new(false), 2, zone, []string{"x", "y"}, map[string]acmeTerms{"EURUSD": {decimal.New(1, -1)}},
	}
	if diff := cmp.Diff(want, got, cmp.Transformer("name", timezone.Zone.String)); diff != "" ||
		!errors.Is(err, opened) {
		t.Error(err, diff)
	}
	if err := parsed.AddFeeds([]string{"Acme"}); err != nil || len(parsed.Feeds) != 1 {
		t.Fatal(err, parsed.Feeds)
	}
	if _, err := parsed.Feeds[0].Open(upstream.Env{}); !errors.Is(err, opened) || got.Token != "other" {
		t.Error(err, got)
	}

	for text, want := range map[string]string{
		"accounts: [{key: a, driver: acme}]":                "accounts[0] needs token",
		"accounts: [{key: a, driver: acme, cash: hunter2}]": "accounts[0].cash is an unknown key",
		"feeds: [{name: acme, zone: hunter2}]":              "feeds[0].zone must be NewYork+7",
		"feeds: [{name: acme, terms: {A: {}}}]":             "feeds[0].terms.A needs lot",
		"feeds: [{name: acme, key: hunter2}]":               "feeds[0].key is an unknown key",
		"feeds: [acme]":                                     "feeds[0] needs token",
		"feeds: [hunter2]":                                  "feeds[0] must be one of: acme",
		"feeds: [{token: hunter2}]":                         "feeds[0] needs a name",
		"feeds: [{name: acme, token: hunter2}, acme]":       "feeds[1] repeats",
	} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	for name, want := range map[string]string{"acme": "needs token", "nope": "no feed"} {
		if err := new(Config).AddFeeds([]string{name}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
