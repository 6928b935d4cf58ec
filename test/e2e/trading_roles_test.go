package e2e

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/access"
)

const (
	buyOneShare = `{"symbol":"DEMO-STOCK","side":"buy","quantity":1}`
	buyTooMuch  = `{"symbol":"DEMO-FX","side":"buy","lots":9,"stopPips":50,"clientOrderID":"too-much"}`
)

func TestLostRepliesBetweenTheRoles(t *testing.T) {
	t.Parallel()
	gatewayLine := []string{"gateway", "--gateway-token", contractToken, "--state-dir", t.TempDir()}
	first := start(t, gatewayLine...)
	hop := newRelay(t, first)
	s := start(t, "serve", "--enable-write", "--gateway", hop.url, "--gateway-token", contractToken)

	hop.loseReply("place_order", func() {})
	contains(t, s.tool(t, "place_order",
		buyOneShare).ok().shows(object{"status": "filled"}).at("clientOrderID").(string), "auto-")
	s.tool(t, "place_order", buyOneShare).fails(409, "possible_duplicate")
	hop.loseReply("place_order", func() {})
	s.tool(t, "place_order", buyTooMuch).fails(422, "risk_rejected").shows(object{
		"clientOrderID": "too-much", "mode": "paper",
	})
	hop.loseReply("place_order", func() {})
	s.tool(t, "place_order", `{"symbol":"DEMO-FX","side":"buy","lots":1,"clientOrderID":"too-much"}`).fails(409,
		"conflict")
	hop.loseReply("modify_position", func() {})
	s.tool(t, "modify_position", `{"symbol":"DEMO-STOCK","takeProfit":9000}`).fails(504, "outcome_unknown",
		"get_positions")

	// The gateway dies with the reply, and stays away for longer than the search.
	hop.loseReply("place_order", first.kill)
	retry := object{"symbol": "DEMO-STOCK", "side": "buy", "quantity": 2}
	unknown := s.tool(t, "place_order", retry)
	retry["clientOrderID"] = unknown.at("clientOrderID")
	unknown.fails(504, "outcome_unknown", fmt.Sprintf("%q", retry["clientOrderID"]), "Retry")
	hop.gateway.Store(start(t, gatewayLine...))
	eventually(t, "the gateway is back", func() bool { return s.get(t, "/health").at("gateway") == "up" })
	s.tool(t, "place_order", retry).ok().shows(object{"status": "filled"})

	// It dies again, and another takes over within the search.
	second, third := hop.gateway.Load(), start(t, gatewayLine...)
	hop.loseReply("close_position", func() {
		second.kill()
		time.AfterFunc(300*time.Millisecond, func() { hop.gateway.Store(third) })
	})
	s.tool(t, "close_position", `{"symbol":"DEMO-STOCK","quantity":1}`).ok().shows(object{"status": "filled"})
	eventually(t, "the breaker closes", func() bool { return s.get(t, "/health").at("gateway") == "up" })
	s.tool(t, "get_positions", "").ok().shows(object{"positions.0.quantity": 1 + 2 - 1, "positions.0.takeProfit": 9000})
}

func TestTheGatewayLearnsWhoAsked(t *testing.T) {
	t.Parallel()
	keys := filepath.Join(t.TempDir(), "keys.json")
	bearer := func(name string) []string {
		key, err := access.FindKeyFile(keys).Create(name, api.AllScopes)
		if err != nil {
			t.Fatal(err)
		}
		return []string{"X-API-Key", key}
	}
	zoe, chief := bearer("zoë"), bearer("chief")
	gateway := start(t, "gateway", "--gateway-token", contractToken, "--config",
		writeConfig(t, "accounts: [{key: paper, driver: paper, approval: always}]"))
	through := []string{"--enable-write", "--keys", keys, "--gateway", gateway.url, "--gateway-token", contractToken}
	s := start(t, append([]string{"serve"}, through...)...)

	order := s.post(t, "/mcp", toolCall(t, "place_order", buyOneShare), zoe...).ok().shows(object{
		"result.structuredContent.status": "pendingApproval",
	})
	decision := object{"orderID": order.at("result.structuredContent.orderID")}
	s.tool(t, "get_audit_log", "", chief...).ok().shows(object{
		"entries.0.key": "zoë", "entries.0.surface": "mcp", "entries.0.requestID": order.header.Get("X-Request-Id"),
	})
	s.tool(t, "approve_order", decision, zoe...).fails(403, "forbidden")
	s.post(t, "/mcp", toolCall(t, "approve_order", decision), chief...).toolFails("forbidden")
	contains(t, run(t, "", slices.Concat([]string{"call", "approve_order", asJSON(t, decision)}, through)...).stderr,
		"forbidden", "own state directory")
	s.tool(t, "approve_order", decision, chief...).ok().shows(object{"status": "filled"})
	s.tool(t, "find_order", "", chief...).fails(404, "unknown_tool")

	metrics := gateway.get(t, "/metrics").ok()
	contains(t, metrics.body, `tickside_account_up{account="paper"} 1`, `surface="mcp",tool="place_order"`)
	omits(t, metrics.body, "DEMO-STOCK", "cash", "equity")
}

func TestCallIsTheOperatorOfItsOwnStateDirectory(t *testing.T) {
	t.Parallel()
	state, config := t.TempDir(), writeConfig(t, "accounts: [{key: paper, driver: paper, approval: always}]")
	call := func(args ...string) outcome {
		return run(t, "", slices.Concat([]string{"call"}, args, []string{
			"--json", "--state-dir", state, "--config", config,
		})...)
	}
	decision := asJSON(t, object{
		"orderID": dig(decode(t, call("place_order", buyOneShare, "--enable-write").stdout), "orderID"),
	})
	contains(t, call("approve_order", decision).stderr, "--enable-write")
	hasMembers(t, decode(t, call("approve_order", decision, "--enable-write").stdout), object{"status": "filled"})

	refused := call("place_order", buyTooMuch, "--enable-write")
	hasMembers(t, decode(t, refused.stdout), object{
		"code": "risk_rejected", "mode": "paper", "clientOrderID": "too-much",
	})
	contains(t, asJSON(t, dig(decode(t, refused.stdout), "violations")), "maxRiskPct")
	contains(t, refused.stderr, "maxRiskPct", "mode: paper", "orderID: ")

	hasMembers(t, decode(t, call("halt_trading", `{"reason":"a test"}`, "--enable-write").stdout),
		object{"halted": true})
	contains(t, run(t, "", "doctor", "--state-dir", state).stdout, "FAIL  account paper", "a test")
	hasMembers(t, decode(t, call("resume_trading").stdout), object{"halted": false})
}

func TestTheStateDirectoryIsMadeWhenFirstNeeded(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	made := func() bool {
		_, err := os.Stat(filepath.Join(data, "tickside", "tickside.db"))
		return err == nil
	}
	s := start(t, "XDG_DATA_HOME="+data, "serve")
	if s.tool(t, "get_quote", `{"symbols":"DEMO-FX"}`).ok(); made() {
		t.Error("a quote made the database")
	}
	if s.tool(t, "get_account_balances",
		"").ok().shows(object{"accountKey": "paper", "currency": "USD", "cash": 100000}); !made() {
		t.Error("the database is not in the user's data directory")
	}
	s.tool(t, "place_order", buyOneShare).fails(403, "forbidden", "--enable-write")

	unusable := filepath.Join(writeFile(t, data, "a-file", ""), "state")
	contains(t, run(t, "", "gateway", "--gateway-token", contractToken, "--listen", "127.0.0.1:0", "--state-dir",
		unusable).stderr, "--state-dir")
	s = start(t, "serve", "--state-dir", unusable)
	averageOfThree(t, s)
	s.tool(t, "get_positions", "").fails(503, "store_unavailable", "--state-dir")
}

func TestAConfigThatCannotApplyStopsTheStart(t *testing.T) {
	t.Parallel()
	config := writeConfig(t, "accounts:\n  - key: paper\n    driver: paper\n    cash: ${CASH}\n")
	hasMembers(t, decode(t, run(t, "", "CASH=1234.56", "call", "get_account_balances", "--json", "--config",
		config).stdout), object{"cash": 1234.56})
	for _, line := range [][]string{{"serve"}, {"mcp"}, {"doctor"}, {"call", "health"},
		{"gateway", "--gateway-token", contractToken}} {
		got := run(t, "", slices.Concat([]string{"CASH=hunter2"}, line, []string{"--config", config})...)
		said := got.stdout + got.stderr
		if contains(t, said, "config.yaml, line 4: accounts[0].cash"); got.exit != 1 ||
			strings.Contains(said, "hunter2") {
			t.Errorf("%v: %+v", line, got)
		}
	}
	gateway := start(t, "gateway", "--gateway-token", contractToken)
	contains(t, run(t, "", "call", "health", "--config", config, "--gateway", gateway.url, "--gateway-token",
		contractToken).stderr, "would not apply")
}

// The test holds the account's lock, so that the order is under way when the signal comes.
func TestShutdownLetsAnOrderFinish(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGTERM")
	}
	for role, line := range map[string][]string{"/tools/": {"serve", "--enable-write"},
		"/v1/": {"gateway", "--gateway-token", contractToken}} {
		t.Run(line[0], func(t *testing.T) {
			t.Parallel()
			state := t.TempDir()
			s := start(t, append(line, "--state-dir", state)...)
			s.post(t, role+"get_positions", "{}", "Authorization", "Bearer "+contractToken).ok()
			files := filepath.Join(state, "."+hex.EncodeToString([]byte("account paper")))
			lock := flock.New(files + ".0.lock")
			if err := lock.Lock(); err != nil {
				t.Fatal(err)
			}
			go func() {
				defer lock.Close()
				for t.Context().Err() == nil { // until the order says that it waits
					if _, err := os.Stat(files + ".1.want"); err == nil {
						break
					}
					time.Sleep(5 * time.Millisecond)
				}
				_ = s.cmd.Process.Signal(syscall.SIGTERM)
				for !strings.Contains(s.logs(), "draining") && t.Context().Err() == nil {
					time.Sleep(5 * time.Millisecond)
				}
			}()
			s.post(t, role+"place_order", buyOneShare, "Authorization", "Bearer "+
				contractToken).ok().shows(object{"status": "filled"})
			if <-s.exited; !s.cmd.ProcessState.Success() {
				t.Errorf("it ended with %v:\n%s", s.cmd.ProcessState, s.logs())
			}
		})
	}
}
