package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// A client that speaks MCP byte by byte, so that tests can break its rules.

const (
	versionHeader  = "MCP-Protocol-Version"
	metaVersion    = "io.modelcontextprotocol/protocolVersion"
	metaAbilities  = "io.modelcontextprotocol/clientCapabilities"
	firstVersioned = "2025-06-18" // the first revision with a version header, and without batches
)

var revisions = []string{"2024-11-05", "2025-03-26", firstVersioned, newestLegacy, modernRevision}

func rpcMessage(t testing.TB, id any, method string, params any) string {
	t.Helper()
	message := object{"jsonrpc": "2.0", "method": method}
	if id != nil {
		message["id"] = id
	}
	if params != nil {
		message["params"] = params
	}
	return asJSON(t, message)
}

func modernParams(version string, params object) object {
	all := object{"_meta": object{metaVersion: version, metaAbilities: object{}}}
	maps.Copy(all, params)
	return all
}

// mcpClient speaks one revision, over HTTP or, if server is nil, stdio.
type mcpClient struct {
	t        *testing.T
	revision string
	server   *server
	stdin    io.Writer
	stdout   *bufio.Reader
}

func (c *mcpClient) modern() bool { return c.revision == modernRevision }

// openStdio runs tickside mcp until the test ends, when it must exit cleanly with nothing more to say.
func openStdio(t *testing.T, revision string, args ...string) *mcpClient {
	t.Helper()
	cmd := command(t, append([]string{"mcp"}, args...)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdin, _ := cmd.StdinPipe() // Start reports what would fail these
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	watchdog := time.AfterFunc(2*time.Minute, func() { _ = cmd.Process.Kill() })
	c := &mcpClient{t: t, revision: revision, stdin: stdin, stdout: bufio.NewReader(stdout)}
	t.Cleanup(func() {
		defer watchdog.Stop()
		stdin.Close()
		rest, _ := io.ReadAll(c.stdout)
		if err := cmd.Wait(); err != nil || len(rest) > 0 {
			t.Errorf("it ended with %v, and the output %.300q\n%s", err, rest, &stderr)
		}
	})
	return c
}

// overBothTransports runs a test once for each revision and transport. args go to both commands.
func overBothTransports(t *testing.T, test func(*testing.T, *mcpClient), args ...string) {
	t.Parallel()
	s := start(t, append([]string{"serve"}, args...)...)
	for _, revision := range revisions {
		t.Run(revision+" http", func(t *testing.T) { test(t, &mcpClient{t: t, revision: revision, server: s}) })
		t.Run(revision+" stdio", func(t *testing.T) { test(t, openStdio(t, revision, args...)) })
	}
}

// tell sends a body that must get no reply. On stdio, one would be taken for the next.
func (c *mcpClient) tell(body string) {
	c.t.Helper()
	if c.server == nil {
		if _, err := fmt.Fprintln(c.stdin, body); err != nil {
			c.t.Fatal(err)
		}
	} else if got := c.send(body); got.status != http.StatusAccepted || got.body != "" {
		c.t.Errorf("%s gave %d %s", body, got.status, got.body)
	}
}

// send sends a body as it is. A reply on stdio has the status 0.
func (c *mcpClient) send(body string, headers ...string) reply {
	c.t.Helper()
	if c.server != nil {
		if c.revision >= firstVersioned {
			headers = append([]string{versionHeader, c.revision}, headers...)
		}
		return c.server.post(c.t, "/mcp", body, headers...)
	}
	c.tell(body)
	line, err := c.stdout.ReadString('\n')
	if err != nil {
		c.t.Fatalf("no reply to %.200s: %v", body, err)
	}
	return reply{t: c.t, body: line}
}

// ask sends a request as the revision wants it.
func (c *mcpClient) ask(method string, params object) reply {
	c.t.Helper()
	if !c.modern() {
		return c.send(rpcMessage(c.t, 1, method, params))
	}
	name, _ := params["name"].(string)
	uri, _ := params["uri"].(string)
	return c.send(rpcMessage(c.t, 1, method, modernParams(c.revision, params)), "Mcp-Method", method, "Mcp-Name",
		name+uri)
}

func (c *mcpClient) call(name string, arguments any) reply {
	c.t.Helper()
	return c.ask("tools/call", object{"name": name, "arguments": arguments})
}

func (r reply) isRPC(status int, member string) {
	r.t.Helper()
	if r.status != 0 && (r.status != status || r.header.Get("Content-Type") != "application/json") ||
		r.at("jsonrpc") != "2.0" || r.at(member) == nil {
		r.t.Fatalf("want %d with a JSON-RPC %s, got %d %.500s", status, member, r.status, r.body)
	}
}

// rpcResult requires a success, and returns its result.
func (r reply) rpcResult() object {
	r.t.Helper()
	r.isRPC(http.StatusOK, "result")
	return r.at("result").(object)
}

// rpcFails requires a protocol error with that code, and over HTTP that status.
func (r reply) rpcFails(status int, code float64, words ...string) reply {
	r.t.Helper()
	if r.isRPC(status, "error"); r.at("error.code") != code {
		r.t.Fatalf("want the code %v, got %.500s", code, r.body)
	}
	contains(r.t, r.at("error.message").(string), words...)
	return r
}

// toolFails requires a tool's failure, told in text alone, and returns the text.
func (r reply) toolFails(code string) string {
	r.t.Helper()
	result := r.rpcResult()
	if _, structured := result["structuredContent"]; structured || result["isError"] != true ||
		dig(result, "_meta.tickside/error.code") != code {
		r.t.Fatalf("want the failure %s, got %.500s", code, r.body)
	}
	return dig(result, "content.0.text").(string)
}

// sameJSON compares a decoded value with a Go value, or with JSON in a string.
func sameJSON(t testing.TB, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(decode(t, asJSON(t, want)), got); diff != "" {
		t.Errorf("%s differs (-want +got):\n%.2000s", what, diff)
	}
}

func rpcBatch(messages ...string) string { return "[" + strings.Join(messages, ",") + "]" }
