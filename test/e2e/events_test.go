package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// startPair starts a gateway and a sidecar. restart starts the gateway again at the same address.
func startPair(t *testing.T, state string, sidecarArgs ...string) (gateway, sidecar *server, restart func() *server) {
	line := []string{"gateway", "--gateway-token", contractToken, "--state-dir", state}
	gateway = start(t, line...)
	sidecar = start(t, append(sidecarArgs, "serve", "--gateway", gateway.url, "--gateway-token", contractToken)...)
	eventually(t, "the gateway is up", func() bool { return sidecar.get(t, "/health").at("gateway") == "up" })
	return gateway, sidecar, func() *server { return start(t, append(line, "--listen", gateway.address())...) }
}

// waitForEvents begins a long poll, and returns once the gateway has found nothing for it yet.
func waitForEvents(t *testing.T, sidecar, gateway *server, arguments object) <-chan reply {
	calls := func() int { return strings.Count(gateway.logs(), `"tool":"get_events"`) }
	before, replies := calls(), make(chan reply, 1)
	arguments["waitSeconds"] = 25
	go func() {
		got, _ := tryRequest(t, "POST", sidecar.url+"/tools/get_events", arguments) // a failure has no status
		replies <- got
	}()
	eventually(t, "the gateway has been asked", func() bool { return calls() > before })
	return replies
}

func TestALongPollOutlastsTheRequestTimeoutAndWakesForAnotherProcess(t *testing.T) {
	t.Parallel()
	state := t.TempDir()
	gateway, sidecar, _ := startPair(t, state, "REQUEST_TIMEOUT=1500")
	waiting := waitForEvents(t, sidecar, gateway, object{"since": "0", "types": []string{"fill"}})
	appendEvent(t, state, "paper", "halt", "Of another type.")
	appendEvent(t, state, "live", "fill", "Of an account that this gateway does not have.")

	quiet := sidecar.tool(t, "get_events", object{"since": "0", "types": "fill", "waitSeconds": 2})
	quiet.ok().shows(object{"events": []any{}, "cursor": "2", "more": false, "warnings": nil})
	contains(t, sidecar.get(t, "/metrics").body, "tickside_gateway_breaker_state 0")

	appendEvent(t, state, "paper", "fill", "Awaited.")
	(<-waiting).ok().shows(object{"events.0.message": "Awaited.", "events.1": nil, "cursor": "3"})
	sidecar.tool(t, "get_events", object{"since": "", "types": nil}).ok().shows(object{"events.1.id": "3"})
}

func TestEventArgumentsAreChecked(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	s.tool(t, "get_events", object{"waitSeconds": 26}).fails(400, "invalid_argument", "at most 25")
	s.tool(t, "get_events", object{"types": "fills"}).fails(400, "invalid_argument", "fills", "protection")
	s.tool(t, "get_events", object{"accountKey": "papr"}).fails(404, "not_found", "paper")
	s.get(t, "/events?type=fill").fails(400, "invalid_argument", "types")
	s.get(t, "/events?types=fills").fails(400, "invalid_argument", "fills")
	s.get(t, "/events", "Last-Event-ID", "yesterday").fails(400, "invalid_argument", "cursor")
	s.get(t, "/events", "Host", "foreign.example").fails(403, "forbidden", "Host")
	s.follow(t, "?since=99").expect("warning", nil)
}

func TestAWaitDelaysNeitherRolesShutdown(t *testing.T) {
	t.Parallel()
	gateway, sidecar, restart := startPair(t, t.TempDir())
	stream := sidecar.follow(t, "")
	require.NotContains(t, gateway.finalLogs(), "did not finish")

	gateway = restart()
	eventually(t, "the gateway is back", func() bool { return sidecar.tool(t, "get_events", "").status == 200 })
	require.NoError(t, stream.close())
	stream = sidecar.follow(t, "")
	waiting := waitForEvents(t, sidecar, gateway, object{})
	require.NotContains(t, sidecar.finalLogs(), "did not finish")
	stream.expect("", nil)
	if got := <-waiting; got.status != 0 { // the stream's own calls may have been taken for this one's
		got.ok().shows(object{"events": []any{}, "cursor": "0"})
	}
}

func TestWaitsOnStdioBlockNeitherOtherCallsNorTheExit(t *testing.T) {
	t.Parallel()
	const waits = 300 // more than stdio runs at once
	var input strings.Builder
	for id := range waits {
		params := object{"name": "get_events", "arguments": object{"waitSeconds": 25}}
		fmt.Fprintln(&input, rpcMessage(t, id, "tools/call", params))
	}
	fmt.Fprintln(&input, rpcMessage(t, "last", "ping", object{}))
	got := run(t, input.String(), "mcp", "--log-level", "debug")
	require.Zero(t, got.exit)
	require.Equal(t, waits+1, strings.Count(got.stdout, "\n"))
	require.NotRegexp(t, `"micros":2[5-9]\d{6}`, got.stderr, "a wait ran to its end")
}

func TestAStreamSurvivesTheGatewayWithNoGapOrRepeat(t *testing.T) {
	t.Parallel()
	state := t.TempDir()
	gateway, sidecar, restart := startPair(t, state)
	const forgery = "a\n\nid: 99\revent: fill\r\ndata: {}\n\n"
	appendEvent(t, state, "paper", "halt", "From before the stream, so it is not sent.")
	stream := sidecar.follow(t, "?types=halt&types=resume")
	appendEvent(t, state, "paper", "halt", forgery)
	stream.expect("halt", object{"message": forgery})

	gateway.kill()
	stream.awaitComment("trying again")
	sidecar.get(t, "/events").fails(503, "gateway_unavailable")
	for i := range 120 { // more than a page
		appendEvent(t, state, "paper", "resume", fmt.Sprint(i))
	}
	appendEvent(t, state, "paper", "fill", "Of another type.")
	restart()
	for i := range 120 {
		stream.expect("resume", object{"message": fmt.Sprint(i)})
	}

	other := start(t, "serve", "--state-dir", state).follow(t, "?since=0", "Last-Event-ID", stream.lastID)
	other.expect("fill", nil)
	appendEvent(t, state, "paper", "halt", "Last.")
	stream.expect("halt", object{"message": "Last."})
	other.expect("halt", object{"message": "Last."})
}

func TestAStreamNeedsItsKeyThroughout(t *testing.T) {
	t.Parallel()
	keys := newKeyring(t)
	reader, other := keys.create("reader"), keys.create("other", "--scopes", "MarketData")
	s := start(t, "serve", "--keys", keys.path)
	s.get(t, "/events").fails(401, "unauthorized")
	s.get(t, "/events", "X-API-Key", other).fails(403, "forbidden", "AccountsRead")
	stream := s.follow(t, "", "X-API-Key", reader)
	keys.revoke("reader")
	stream.expect("failure", object{"code": "unauthorized"})
	stream.expect("", nil)
}

func TestStreamsAreBoundedInNumber(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	var last *eventSource
	for range 128 {
		last = s.follow(t, "")
	}
	s.get(t, "/events").fails(503, "overloaded", "128")
	s.tool(t, "get_events", object{"waitSeconds": 1}).ok()
	require.NoError(t, last.close())
	eventually(t, "the closed stream is no longer counted", func() bool {
		return strings.Contains(s.get(t, "/metrics").body, "tickside_event_streams 127")
	})
	s.follow(t, "")
}

func TestAQuietStreamOutlastsEveryTimeout(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for over 30 s")
	}
	t.Parallel()
	state := t.TempDir()
	stream := start(t, "serve", "--state-dir", state).follow(t, "")
	for range 3 {
		stream.awaitComment("keep-alive")
	}
	appendEvent(t, state, "paper", "halt", "Still heard.")
	stream.expect("halt", object{"message": "Still heard."})
}

func TestAStopOutArrivesWhileNobodyCalls(t *testing.T) {
	t.Parallel()
	data, state := t.TempDir(), t.TempDir()
	writeFile(t, data, "AAA.csv", flatDailyBars(100, 100))
	owner := start(t, "serve", "--enable-write", "--data", data, "--state-dir", state)
	owner.tool(t, "place_order", `{"symbol":"AAA","side":"buy","quantity":10,"stopLoss":95}`).ok()
	stream := start(t, "serve", "--data", data, "--state-dir", state).follow(t, "?since=0&types=fill,protection")
	stream.expect("fill", object{"side": "buy", "quantity": 10, "price": 100, "accountKey": "paper", "mode": "paper"})

	writeFile(t, data, "AAA.csv", flatDailyBars(100, 100, 94)) // it opens below the stop: 10 × (94 − 100) = −60
	stream.expect("fill", object{"side": "sell", "quantity": 10, "price": 94, "realizedPnl": -60, "reason": "stopLoss"})
	stream.expect("protection", object{"symbol": "AAA", "reason": "stopLoss"})
}
