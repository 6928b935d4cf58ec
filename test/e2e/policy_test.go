package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/internal/fake/mt5test"
)

// stateDir is one state directory that several processes share.
type stateDir struct {
	t    *testing.T
	path string
}

func newStateDir(t *testing.T) stateDir {
	t.Helper()
	t.Parallel()
	return stateDir{t, t.TempDir()}
}

// call runs a tool in a process of its own, and returns its result or its failure.
func (d stateDir) call(tool, arguments string, flags ...string) any {
	d.t.Helper()
	line := []string{"call", tool, arguments, "--json", "--enable-write", "--state-dir", d.path}
	return decode(d.t, run(d.t, "", slices.Concat(line, flags)...).stdout)
}

func (d stateDir) text(tool, arguments string, flags ...string) string {
	d.t.Helper()
	return asJSON(d.t, d.call(tool, arguments, flags...))
}

func (d stateDir) serve(flags ...string) *server {
	d.t.Helper()
	return start(d.t, append([]string{"serve", "--enable-write", "--state-dir", d.path}, flags...)...)
}

func rewrite(t *testing.T, path, text string) {
	t.Helper()
	writeFile(t, filepath.Dir(path), filepath.Base(path), text)
}

func shares(quantity, id string) string {
	return `{"symbol":"AAA","side":"buy","quantity":` + quantity + `,"clientOrderID":"` + id + `"}`
}

func TestAProcessWithNoConfigObeysTheStoredPolicy(t *testing.T) {
	d := newStateDir(t)
	data := writeLastCloses(t, map[string]float64{"AAA": 100, "BBB": 100})
	config := writeConfig(t, `
accounts: [{key: swing, driver: paper, cash: 50000, commissionPerOrder: 7,
  approval: 5000, limits: {allowSymbols: [aaa]}}]
instruments: {AAA: {spread: 2}}`)
	s := d.serve("--config", config, "--data", data)

	hasMembers(t, d.call("enum_trading_accounts", "{}"), object{"accounts.0.accountKey": "swing", "accounts.1": nil})
	hasMembers(t, d.call("get_positions", `{"accountKey":"paper"}`), object{"code": "not_found"})
	hasMembers(t, d.call("place_order", `{"symbol":"BBB","side":"buy","quantity":1}`, "--data", data),
		object{"violations.0.rule": "allowSymbols"})
	hasMembers(t, d.call("place_order", shares("60", "large"), "--data", data), object{"status": "pendingApproval"})
	hasMembers(t, d.call("reject_order", `{"orderID":"large"}`), object{"status": "rejected"})
	hasMembers(t, d.call("place_order", shares("10", "small"), "--data", data), object{"averagePrice": 101})
	hasMembers(t, d.call("get_quote", `{"symbols":"AAA"}`, "--data", data), object{"quotes.0.ask": 101})
	// 50,000 less a commission of 7, and 10 shares bought at 101 that are worth 99.
	s.tool(t, "get_account_balances", "").ok().shows(object{"equity": 49973})
	contains(t, d.text("get_quote", `{"symbols":"AAA"}`), "--data", "TICKSIDE_DATA")

	s.tool(t, "halt_trading", `{"reason":"a test"}`).ok()
	hasMembers(t, decode(t, run(t, "", "--state-dir", d.path, "call", "resume_trading", "--json").stdout),
		object{"halted": false, "accounts.0.accountKey": "swing"})
	s.tool(t, "system_status", "").ok().shows(object{"halted": false})
}

func TestARunningProcessWithNoConfigLearnsOfAccounts(t *testing.T) {
	d := newStateDir(t)
	bare := d.serve()
	d.serve("--config", writeConfig(t, "accounts: [{key: swing, driver: paper, limits: {allowSymbols: []}}]"))
	bare.tool(t, "place_order", buyOneShare).shows(object{"violations.0.rule": "allowSymbols"})
	bare.tool(t, "enum_trading_accounts", "").ok().shows(object{"accounts.0.accountKey": "swing", "accounts.1": nil})
}

func TestAnotherConfigLoosensOnlyByStartingAlone(t *testing.T) {
	d := newStateDir(t)
	data := writeLastCloses(t, map[string]float64{"AAA": 100})
	strict := writeConfig(t, "limits: {maxPositionPct: 5}")
	loose := writeConfig(t, "limits: {maxPositionPct: 50}\ninstruments: {AAA: {leverage: 100}}")
	first := d.serve("--config", strict, "--data", data)

	refusal := d.text("place_order", shares("100", "a"), "--config", loose, "--data", data)
	contains(t, refusal, "risk_rejected", "config differs",
		"maxPositionPct is 5, not 50", "AAA.leverage", "tickside serve")
	contains(t, run(t, "", "doctor", "--state-dir", d.path, "--config", loose).stdout,
		"FAIL  account paper", "config differs")
	second := d.serve("--config", loose, "--data", data)
	second.tool(t, "place_order", shares("100", "b")).shows(object{"code": "risk_rejected"})
	contains(t, second.tool(t, "system_status", "").ok().body, "config differs")

	first.kill()
	second.tool(t, "place_order", shares("100", "c")).shows(object{"code": "risk_rejected"})
	second.kill()
	hasMembers(t, d.call("place_order", shares("100", "d"), "--config", loose, "--data", data),
		object{"code": "risk_rejected"})
	third := d.serve("--config", loose, "--data", data)
	third.tool(t, "place_order", shares("100", "e")).ok().shows(object{"status": "filled"})
	third.logged(t, "WARN", "policy loosened", "maxPositionPct from 5 to 50")
	contains(t, d.text("get_audit_log", "{}"), "loosened by", "maxPositionPct from 5 to 50")
	contains(t, d.text("system_status", "{}", "--data", data), "maxPositionPct from 5 to 50")
}

func TestAnEditIsAdoptedAndNotUndoneByAnOlderProcess(t *testing.T) {
	d := newStateDir(t)
	config := writeConfig(t, "limits: {maxRiskPct: 1}")
	old := d.serve("--config", config)
	rewrite(t, config, "limits: {maxRiskPct: 3}")
	hasMembers(t, d.call("system_status", "{}", "--config", config), object{"accounts.0.limits.0.limit": 3})
	contains(t, old.tool(t, "system_status", "").ok().shows(object{"accounts.0.limits.0.limit": 3}).body, "restart")
	hasMembers(t, d.call("system_status", "{}"), object{"accounts.0.limits.0.limit": 3})

	d.call("system_status", "{}", "--config", writeConfig(t, "limits: {maxRiskPct: 0.5}"))
	old.tool(t, "system_status", "").ok().shows(object{"accounts.0.limits.0.limit": 0.5})
}

func TestABrokersAccountWithNoConfig(t *testing.T) {
	d := newStateDir(t)
	fake := mt5test.New(t, time.Now)
	account := "accounts: [{key: fx, driver: mt5, url: '" + fake.Address() + "', token: " + mt5test.Token
	config := writeConfig(t, account+"}]")
	const entry = `{"symbol":"EURUSD","side":"buy","lots":0.1,"stopPips":50}`
	hasMembers(t, d.call("place_order", entry, "--config", config), object{"status": "filled"})
	requests := fake.Count("")

	hasMembers(t, d.call("halt_trading", `{"reason":"a test"}`), object{"halted": true, "accounts.0.mode": "practice"})
	hasMembers(t, d.call("get_orders", "{}"), object{"orders.0.status": "filled"})
	hasMembers(t, d.call("get_audit_log", "{}"), object{"entries.0.action": "halt_trading"})
	for tool, arguments := range map[string]string{
		"place_order": entry, "get_positions": "{}", "close_position": `{"symbol":"EURUSD"}`, "check_safety": entry,
		"get_account_balances": "{}", "get_transactions": "{}",
		"start_trading_account": "{}", "stop_trading_account": "{}",
	} {
		contains(t, d.text(tool, arguments), "unsupported", "--config")
	}
	d.serve().tool(t, "halt_trading", `{"reason":"no key"}`).fails(403, "forbidden", "keys create")
	hasMembers(t, d.call("resume_trading", "{}"), object{"halted": false})
	if got := fake.Count(""); got != requests {
		t.Errorf("processes with no config made %d requests", got-requests)
	}
	hasMembers(t, d.call("system_status", "{}", "--config", config), object{"halted": false})

	files, err := os.ReadDir(d.path)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		contents, err := os.ReadFile(filepath.Join(d.path, file.Name()))
		if err != nil || strings.Contains(string(contents), mt5test.Token) {
			t.Errorf("%s holds the token, or cannot be read: %v", file.Name(), err)
		}
	}
}

func TestResumingALiveAccountWithNoConfigStillAsksAPerson(t *testing.T) {
	d := newStateDir(t)
	fake := mt5test.New(t, time.Now)
	fake.Do(func() { fake.TradeMode = 2 })
	config := writeConfig(t, "accounts: [{key: fx, driver: mt5, url: '"+fake.Address()+"', token: "+mt5test.Token+"}]")
	d.call("halt_trading", `{"reason":"a test"}`, "--config", config)
	contains(t, d.text("resume_trading", "{}"), "forbidden", "a person must confirm")
	hasMembers(t, d.call("system_status", "{}"), object{"halted": true})
}

func TestATerminalOnAnotherAccountIsAConflict(t *testing.T) {
	d := newStateDir(t)
	fake := mt5test.New(t, time.Now)
	config := writeConfig(t, "accounts: [{key: fx, driver: mt5, url: '"+fake.Address()+"', token: "+mt5test.Token+"}]")
	d.call("get_positions", "{}", "--config", config)
	login, tradeServer := fake.Login, fake.TradeServer
	for _, change := range []func(){
		func() { fake.Login++ }, func() { fake.TradeServer = "Other-Demo" }, func() { fake.TradeMode = 2 },
	} {
		fake.Do(change)
		contains(t, d.text("get_positions", "{}", "--config", config), `"conflict"`, "its own key")
		fake.Do(func() { fake.Login, fake.TradeServer, fake.TradeMode = login, tradeServer, 0 })
		hasMembers(t, d.call("get_positions", "{}", "--config", config), object{"mode": "practice", "code": nil})
	}
}
