package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestAPipedOneLiner(t *testing.T) {
	t.Parallel()
	line := toolCall(t, "health", "{}")
	for _, input := range []string{line, line + "\n", line + "\r\n", "\ufeff" + line + "\n", "\n \r\n" + line +
		"\n\n"} {
		got := run(t, input, "LOG_LEVEL=debug", "mcp")
		if got.exit != 0 || strings.Count(got.stdout, "\n") != 1 ||
			dig(decode(t, got.stdout), "result.structuredContent.gateway") != "up" {
			t.Errorf("%q exited with %d, and printed %q", input, got.exit, got.stdout)
		}
		contains(t, got.stderr, `"tool":"health"`, `"surface":"stdio"`)
	}
	if got := run(t, "", "mcp"); got.exit != 0 || got.stdout != "" {
		t.Errorf("no input exited with %d, and printed %q", got.exit, got.stdout)
	}
}

func TestEveryPipedRequestIsAnsweredBeforeTheExit(t *testing.T) {
	t.Parallel()
	const count = 40
	var input strings.Builder
	for id := range count {
		fmt.Fprintln(&input, rpcMessage(t, id, "tools/call", object{
			"name": "get_history", "arguments": object{"symbol": "DEMO-FX", "frequency": "1h", "limit": id + 1},
		}))
	}
	got, answered := run(t, input.String(), "mcp"), map[int]bool{}
	for line := range strings.Lines(got.stdout) {
		message := decode(t, line)
		id := int(dig(message, "id").(float64))
		if bars, _ := dig(message, "result.structuredContent.bars").([]any); len(bars) != id+1 || answered[id] {
			t.Errorf("reply %d is repeated or wrong: %.300s", id, line)
		}
		answered[id] = true
	}
	if got.exit != 0 || len(answered) != count {
		t.Errorf("exited with %d after %d replies", got.exit, len(answered))
	}
}

func TestLongLinesOnStdio(t *testing.T) {
	t.Parallel()
	c := openStdio(t, newestLegacy)
	const count = 60_000 // over 4 MB
	bars := make([]string, count)
	for i := range bars {
		bars[i] = fmt.Sprintf(`{"time":%d,"open":%[2]d,"high":%[2]d,"low":%[2]d,"close":%[2]d,"volume":1}`,
			1_600_000_000+60*i, i)
	}
	result := c.send(toolCall(t, "compute", `{"indicators":{"sma":{"length":3}},"bars":[`+strings.Join(bars, ",")+
		`]}`)).rpcResult()
	sameJSON(t, "the mean of the last three closes", dig(result, fmt.Sprint("structuredContent.sma.", count-1)),
		count-2)

	const limit = 32 << 20
	ping := rpcMessage(t, 1, "ping", nil)
	padded := func(size int) string { return ping + strings.Repeat(" ", size-len(ping)) }
	c.send(padded(limit)).rpcResult()
	c.send(padded(limit+1)).rpcFails(0, -32600, "32 MiB")
	c.send(ping).rpcResult()
}

func TestCancellingOnStdioReachesTheGateway(t *testing.T) {
	t.Parallel()
	var asked, abandoned atomic.Bool
	stuck := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, _ = io.Copy(io.Discard, r.Body); !strings.HasSuffix(r.URL.Path, "get_quote") {
			fmt.Fprint(w, "{}")
			return
		}
		asked.Store(true)
		<-r.Context().Done()
		abandoned.Store(true)
	}))
	t.Cleanup(stuck.Close)
	c := openStdio(t, newestLegacy, "--gateway", stuck.URL, "--gateway-token", strings.Repeat("t", 43),
		"--request-timeout", "600000")
	c.tell(rpcMessage(t, "slow", "tools/call", object{"name": "get_quote", "arguments": object{"symbols": "DEMO-FX"}}))
	eventually(t, "the gateway is asked", asked.Load)
	c.tell(rpcMessage(t, nil, "notifications/cancelled", object{"requestId": "slow", "reason": "no longer wanted"}))
	eventually(t, "the call is abandoned", abandoned.Load)
	sameJSON(t, "the next reply", c.ask("ping", nil).at(""), `{"jsonrpc":"2.0","id":1,"result":{}}`)
}
