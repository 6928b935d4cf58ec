package config_test

import (
	"fmt"
	"testing"

	"github.com/tickside/tickside/gateway/config"
)

func rulesOf(t *testing.T, text string) config.Rules {
	t.Helper()
	parsed, err := config.Parse(text, nil)
	if err != nil {
		t.Fatal(err)
	}
	return parsed.Rules(parsed.Accounts[0])
}

func TestTheStricterValueOfEachSetting(t *testing.T) {
	const (
		paper      = "accounts: [{key: a, driver: paper, %s}]"
		atBroker   = "accounts: [{key: a, driver: mt5, url: 'http://127.0.0.1:1', %s}]"
		limits     = "accounts: [{key: a, driver: mt5, url: 'http://127.0.0.1:1', limits: {%s}}]"
		instrument = "instruments: {X: {%s}}"
	)
	// Where want is left out, it is b.
	for _, c := range []struct{ file, a, b, want string }{
		{file: limits, a: "maxRiskPct: 3", b: "maxRiskPct: 1"},
		{file: limits, b: "maxPositionPct: 1, priceCollarPct: 1, maxOpenPositions: 1, maxOrdersPerMinute: 1"},
		{file: limits, b: "maxDailyLossPct: 1, maxWeeklyLossPct: 1, maxMonthlyLossPct: 1, maxQuoteAgeSeconds: 1"},
		{file: limits, b: "cooldownMinutes: 5, maxOrderValue: 10, allowSymbols: [], requireStop: true"},
		{file: limits, a: "requireStop: false, allowNakedOptions: true"},
		{file: limits, a: "maxOrderValue: 11, requireStop: false", b: "maxOrderValue: 10, requireStop: true"},
		{limits, "allowSymbols: [a, b]", "allowSymbols: [B, C]", "allowSymbols: [B]"},
		{limits, "allowSymbols: [A]", "allowSymbols: [C]", "allowSymbols: []"},
		{limits, "denySymbols: [b, a]", "denySymbols: [B, C]", "denySymbols: [A, B, C]"},
		{file: atBroker, a: "live: true, approval: never, approvalMinutes: 16"},
		{file: atBroker, b: "approval: always"},
		{file: atBroker, a: "approval: never", b: "approval: 5000"},
		{file: atBroker, a: "approval: 5000", b: "approval: 4e3"},
		{file: paper, b: "approval: 5000, commissionPct: 1, commissionPerOrder: 1, slippagePct: 1"},
		{file: instrument, a: "leverage: 30, spread: 0", b: "leverage: 2, spread: 1"},
	} {
		if c.want == "" {
			c.want = c.b
		}
		a, b := rulesOf(t, fmt.Sprintf(c.file, c.a)), rulesOf(t, fmt.Sprintf(c.file, c.b))
		want := rulesOf(t, fmt.Sprintf(c.file, c.want))
		if wrong := append(a.Stricter(b).ChangesTo(want), b.Stricter(a).ChangesTo(want)...); len(wrong) > 0 {
			t.Errorf("%s with %s: %v", c.a, c.b, wrong)
		}
		if len(a.ChangesTo(want)) == 0 {
			t.Errorf("%s does not differ from %s", c.a, c.want)
		}
	}

	byDefault, byValue := rulesOf(t, fmt.Sprintf(atBroker, "")), rulesOf(t, fmt.Sprintf(atBroker, "approval: 5000"))
	if got := byValue.Stricter(byDefault).Policy.Approval; !got.AlwaysIfLive || got.Above.String() != "5000" {
		t.Errorf("the default approval with a value gives %+v", got)
	}
	plain := rulesOf(t, "{}")
	if changes := plain.ChangesTo(plain.Stricter(rulesOf(t, fmt.Sprintf(instrument, "leverage: 30")))); changes != nil {
		t.Errorf("another config's instrument changed %v", changes)
	}
}
