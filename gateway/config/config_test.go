package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/internal/trading/risk"
)

const secret = "hunter2"

var number = decimal.RequireFromString

func getenv(name string) string {
	return map[string]string{
		"CASH": "0.10", "WHO": "me", "SECRET": secret, "TRICK": "1\n    approval: never", "NESTED": "${WHO}",
	}[name]
}

func parse(t *testing.T, text string) *config.Config {
	t.Helper()
	parsed, err := config.Parse(text, getenv)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestWithNoAccountsThereIsOnePaperOne(t *testing.T) {
	want := config.Account{Key: "paper", DriverName: "paper", Driver: &config.Paper{
		Cash: number("100000"), Currency: "USD",
	}, Policy: config.DefaultPolicy()}
	for _, text := range []string{"{}", "accounts:\nlimits:\ninstruments:\n", "\ufeffaccounts: []\r\n"} {
		same(t, parse(t, text).Accounts, []config.Account{want})
	}
	want.Policy.Limits.MaxOpenPositions = 3
	same(t, parse(t, "limits: {maxOpenPositions: 3}").Accounts, []config.Account{want})
}

func TestAnEmptyFileIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.yaml")
	for _, text := range []string{
		"", "\n \n", "# accounts:\n", "---\n", "null\n", "\ufeff", "\xff\xfe", "\x00\x00\x00\x00",
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := config.Load(path); err == nil || !strings.Contains(err.Error(), "config.yaml, line 1: the file ") {
			t.Errorf("%q: got %v", text, err)
		}
	}
	got, err := config.Load("")
	same(t, err, nil)
	defaults := parse(t, "{}")
	defaults.Absent = true
	same(t, got, defaults)
}

func TestAFileSavedOnWindows(t *testing.T) {
	const text = "limits:\r\n\t\r\n\t# café\r\n  maxOpenPositions: \"3\"\r\n\t"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{text, "\ufeff" + text, wide} {
		same(t, parse(t, saved).Accounts[0].Policy.Limits.MaxOpenPositions, 3)
	}
}

func TestEverySetting(t *testing.T) {
	got := parse(t, `
accounts:
  - cash: 123456789012345678.123456789 # more digits than a float64 has
    key: IB:U1
    driver: paper
    currency: JPY
    commissionPct: 0.1
    commissionPerOrder: 2
    slippagePct: .05
    live: false
    approval: 5e3
    approvalMinutes: 5
    limits: &strict
      maxRiskPct: 0.5
      maxPositionPct: 20
      maxDailyLossPct: 1
      maxWeeklyLossPct: 2
      maxMonthlyLossPct: 4
      maxOpenPositions: 5
      maxOrdersPerMinute: 6
      maxQuoteAgeSeconds: 7
      priceCollarPct: 8
      requireStop: false
      allowNakedOptions: true
      maxOrderValue: off
      allowSymbols: []
      denySymbols: [gme, 0700]
      cooldownMinutes: 9
  - {key: "x-${WHO}", driver: paper, cash: "${CASH}", approval: always}
  - {key: c, driver: paper, approval: never, limits: *strict}
limits: {maxRiskPct: 1, maxOrderValue: 900, requireStop: true, denySymbols: [AMC]}
instruments:
  eurusd: {assetClass: forex, currency: USD, baseCurrency: EUR, tick: 0.00001, pip: 1e-4,
    step: 1000, minQuantity: 2000, lotSize: 100000, leverage: 30, spread: 0}
  0700: {lotSize: 100}
`)
	strict := risk.Limits{
		MaxRiskPct: number("0.5"), MaxPositionPct: number("20"), MaxDailyLossPct: number("1"),
		MaxWeeklyLossPct: number("2"), MaxMonthlyLossPct: number("4"),
		MaxOpenPositions: 5, MaxOrdersPerMinute: 6, MaxQuoteAgeSeconds: 7, PriceCollarPct: number("8"),
		RequireStop: new(false), AllowNakedOptions: true,
		AllowSymbols: []string{}, DenySymbols: []string{"GME", "0700"}, CooldownMinutes: 9,
	}
	shared := risk.DefaultLimits()
	shared.MaxRiskPct, shared.MaxOrderValue, shared.RequireStop, shared.DenySymbols =
		number("1"), new(number("900")), new(true), []string{"AMC"}
	same(t, got.Accounts, []config.Account{
		{"IB:U1", "paper", &config.Paper{
			number("123456789012345678.123456789"), "JPY", number("0.1"), number("2"), number("0.05"),
		},
			config.Policy{Limits: strict, Approval: &risk.Approval{Above: number("5000")}, ApprovalMinutes: 5}},
		{"x-me", "paper", &config.Paper{Cash: number("0.1"), Currency: "USD"},
			config.Policy{Limits: shared, Approval: &risk.Approval{}, ApprovalMinutes: 15}},
		{"c", "paper", &config.Paper{Cash: number("100000"), Currency: "USD"},
			config.Policy{Limits: strict, Approval: &risk.Approval{Never: true}, ApprovalMinutes: 15}},
	})
	same(t, got.Instruments, map[string]marketdata.Override{
		"EURUSD": {
			AssetClass: new(api.Forex), Currency: new("USD"), BaseCurrency: new("EUR"), Tick: new(number("0.00001")),
			Pip:  new(number("0.0001")),
			Step: new(number("1000")), MinQuantity: new(number("2000")), LotSize: new(number("100000")),
			Leverage: new(number("30")), Spread: new(number("0")),
		},
		"0700": {LotSize: new(number("100"))},
	})
}

func TestRefusalsGiveTheLineAndNoValue(t *testing.T) {
	const account = "accounts:\n  - key: a\n    driver: paper\n    "
	for text, want := range map[string]string{
		"acounts: []": "line 1: acounts is an unknown key; " +
			"the keys here are accounts, feeds, instruments, limits, llm",
		"limits: {}\n\nlimits: {}":    "line 3: limits is given twice, first on line 1",
		"limits: {}\n---\nlimits: {}": "line 3: the file must be one YAML document",
		secret:                        "line 1: the file must be a mapping",
		"limits:\n\tmaxRiskPct: 1": "line 2: the file is not valid YAML; " +
			"the line is indented with a tab",
		"accounts: {key: a}":                         "line 1: accounts must be a list",
		"accounts:\n  - key: a":                      "line 2: accounts[0] needs a driver, one of: ",
		"accounts:\n  - driver: paper":               "line 2: accounts[0] needs a key",
		"accounts:\n  - url: x\n    driver: hunter2": "line 3: accounts[0].driver must be one of: ",
		"accounts: [{key: a b, driver: paper}]":      "line 1: accounts[0].key must be up to 64",
		"accounts: [{driver: paper, token hunter2}]": "line 1: accounts[0].(a key) is an unknown key",
		account + "\n  - {key: A, driver: paper}":    "line 5: accounts[1] has the same key as accounts[0]",
		account + "token: hunter2":                   "line 4: accounts[0].token is an unknown key",
		account + "token: \"hunter2":                 "line 4: the file is not valid YAML",
		account + "token: |hunter2\n      x":         "line 4: the file is not valid YAML",
		account + "limits: {maxRiskPct: ${CASH}}":    `put quotes around "${NAME}"`,
		account + "cash: 1\n    cash: 2":             "line 5: accounts[0].cash is given twice, first on line 4",
		account + "cash: ${SECRET}":                  "line 4: accounts[0].cash must be a number above 0",
		account + "cash: ${TRICK}":                   "line 4: accounts[0].cash must be a number above 0",
		account +
			"cash: ${UNSET}": "line 4: accounts[0].cash needs the environment variable UNSET",
		account + "cash: ${CASH:-hunter2}":              "line 4: accounts[0].cash has a ${ that is not",
		account + "cash: *hunter2":                      "line 4: accounts[0].cash refers to an anchor",
		account + "cash: 0":                             "cash must be a number above 0",
		account + "cash: 0100":                          "cash must be a number above 0",
		account + "cash: 100,000":                       "cash must be a number above 0",
		account + "cash: 1e999999999":                   "cash must be a number above 0",
		account + "cash: .inf":                          "cash must have one value",
		account + "currency: usd":                       "currency must be a code in capitals",
		account + "slippagePct: 100":                    "slippagePct must be a number from 0 to below 100",
		account + "commissionPerOrder: -1":              "commissionPerOrder must be a number, 0 or more",
		account + "live: true":                          "line 2: accounts[0] is a paper account, which cannot be live",
		account + "live: yes":                           "live must be true or false",
		account + "approval: true":                      "approval must be always, never, or",
		account + "approval:":                           "approval must have one value",
		account + "approvalMinutes: 0":                  "approvalMinutes must be a whole number from 1",
		account + "limits:\n      maxRisk: 1":           "line 5: accounts[0].limits.maxRisk is an unknown key",
		account + "limits:\n      <<: {maxRiskPct: 1}":  "line 5: accounts[0].limits.(a key) is an unknown key",
		"limits: {maxRiskPct: 0}":                       "limits.maxRiskPct must be a number above 0 and at most 100",
		"limits: {maxDailyLossPct: 101}":                "at most 100",
		"limits: {maxRiskPct: 1%}":                      "no % sign",
		"limits: {maxRiskPct: off}":                     "must be a number",
		"limits: {maxOpenPositions: 1.5}":               "must be a whole number",
		"limits: {maxOrderValue: 0}":                    "must be a number above 0",
		"limits:\n  allowSymbols:":                      "line 2: limits.allowSymbols must be a list",
		"limits: {denySymbols: ['A,B']}":                "denySymbols[0] must be one symbol",
		"limits: {denySymbols: ['DEMO-*']}":             "no comma or wildcard",
		"instruments:\n  a: {}\n  A: {}":                "line 3: instruments.A is given twice",
		"instruments: {A: {tick: 0}}":                   "instruments.A.tick must be a number above 0",
		"instruments: {A: {leverage: 0.5}}":             "1 or more",
		"instruments: {A: {assetClass: bond}}":          "stock, forex",
		"accounts: [{key: '${NESTED}', driver: paper}]": "key must be up to 64",
		"instruments: {A: *x, B: &x {}}":                "line 1: instruments.A refers to an anchor",
		"instruments: &x {A: *x}":                       "line 1: instruments.A refers to an anchor",
	} {
		if _, err := config.Parse(text, getenv); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), secret) {
			t.Errorf("%q: want %q, got %v", text, want, err)
		}
	}
}

func TestAnAliasMeansTheLatestAnchorAboveIt(t *testing.T) {
	got := parse(t, "instruments: {A: &x {tick: 1}, B: *x, C: &x {tick: 2}, D: *x}").Instruments
	same(t, fmt.Sprint(got["B"].Tick, got["D"].Tick), "1 2")
}

func TestNumbersAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cash := decimal.New(rapid.Int64Range(1, 1e18-1).Draw(t, "digits"), -rapid.Int32Range(0, 18).Draw(t, "places"))
		written := rapid.SampledFrom([]string{cash.String(), strconv.Quote(cash.String()), "${CASH}"}).Draw(t, "form")
		got, err := config.Parse("accounts:\n- key: a\n  driver: paper\n  cash: "+written, func(string) string {
			return cash.String()
		})
		if err != nil || !got.Accounts[0].Driver.(*config.Paper).Cash.Equal(cash) {
			t.Fatalf("%s became %v, %v", written, got, err)
		}
	})
}

func manualsExample(t *testing.T) string {
	page, err := os.ReadFile("../../docs/config.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(page), "```yaml")
	example, _, _ = strings.Cut(example, "```")
	return example
}

func TestTheManualsExample(t *testing.T) {
	got := parse(t, manualsExample(t)).Accounts
	same(t, fmt.Sprint(got[0].Policy.Limits.MaxRiskPct, got[1].Policy.Limits.MaxRiskPct), "1 0.5")
}

func TestADamagedFileIsReadOrRefusedByLine(t *testing.T) {
	example := manualsExample(t)
	rapid.Check(t, func(t *rapid.T) {
		text := example
		for range rapid.IntRange(1, 4).Draw(t, "slips") {
			at := rapid.IntRange(0, len(text)-1).Draw(t, "at")
			text = text[:at] + rapid.StringMatching(`[-:?&*!|>%{}\[\],'"#\n\t ]{0,3}`).Draw(t, "slip") + text[at+1:]
		}
		if got, err := config.Parse(text, getenv); err != nil && !strings.HasPrefix(err.Error(), "line ") ||
			err == nil && len(got.Accounts) == 0 {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}
