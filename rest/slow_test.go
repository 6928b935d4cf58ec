package rest_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/httpserver"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/platform/telemetry"
	"github.com/tickside/tickside/internal/sidecar/access"
	"github.com/tickside/tickside/internal/sidecar/tools"
	"github.com/tickside/tickside/mcp"
	"github.com/tickside/tickside/rest"
)

// These tests run the real server, with its real time-outs, over pipes and on a fake clock.

type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if connection, ok := <-p; ok {
		return connection, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error   { close(p); return nil }
func (p pipes) Addr() net.Addr { return &net.TCPAddr{} }

type client struct {
	net.Conn
	t     *testing.T
	began time.Time
}

type filler struct {
	Text string `json:"text"`
}

// bigBody takes the whole pool for bodies.
const bigBody = 8 << 20

func serve(t *testing.T, test func(t *testing.T, dial func() client)) {
	synctest.Test(t, func(t *testing.T) {
		metrics := telemetry.NewMetrics()
		catalog := tools.New(tools.Options{Recorder: metrics.Recorder("sidecar", slog.LevelDebug)})
		catalog.Add(tools.Define(api.Operation[api.NoArguments, filler]{Spec: api.Spec{Name: "big"}},
			func(context.Context, *api.NoArguments) (*filler, error) {
				return &filler{strings.Repeat("x", bigBody)}, nil
			}))
		catalog.Add(tools.Define(api.Operation[api.NoArguments, filler]{Spec: api.Spec{Name: "slow"}},
			func(ctx context.Context, _ *api.NoArguments) (*filler, error) {
				time.Sleep(time.Minute)
				return &filler{"done"}, ctx.Err()
			}))
		handler := rest.New(rest.Options{
			Catalog: catalog,
			MCP:     &mcp.Server{Catalog: catalog},
			Metrics: metrics,
			Bodies:  memory.NewBudget(bigBody, 10*time.Second),
			Gate:    access.NewGate(&access.Site{Loopback: true}, access.KeyFile{}, 1, nil),
		})
		listener, stopped := make(pipes), make(chan error)
		go func() { stopped <- httpserver.Serve(t.Context(), listener, handler, 10*time.Second) }()
		t.Cleanup(func() {
			<-stopped
			time.Sleep(time.Minute) // for connections to wind up
		})
		test(t, func() client {
			near, far := net.Pipe()
			listener <- far
			t.Cleanup(func() { near.Close() })
			return client{near, t, time.Now()}
		})
	})
}

func (c client) post(path string, length int, body string) client {
	fmt.Fprintf(c, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", path, length, body)
	return c
}

func (c client) gets(status int, text string, after time.Duration) {
	c.t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(c), nil)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if took := time.Since(
		c.began,
	); err != nil || response.StatusCode != status || !strings.Contains(string(body), text) ||
		took != after {
		c.t.Errorf(
			"want %d %s after %s, got %s %.300s after %s; %v",
			status,
			text,
			after,
			response.Status,
			body,
			took,
			err,
		)
	}
}

func (c client) isClosed(after time.Duration) {
	c.t.Helper()
	_, _ = io.Copy(io.Discard, c)
	if time.Since(c.began) != after {
		c.t.Errorf("closed after %s, want %s", time.Since(c.began), after)
	}
}

func TestSlowSenders(t *testing.T) {
	serve(t, func(_ *testing.T, dial func() client) {
		headers := dial()
		fmt.Fprint(headers, "POST / HTTP/1.1\r\nHost: localhost\r\n")
		headers.isClosed(5 * time.Second)

		stalled := dial().post("/tools/get_app_version", 100, "{")
		stalled.gets(408, "slow_client", 8*time.Second)
		stalled.isClosed(8 * time.Second)

		dripping := dial().post("/tools/get_app_version", 100, "{")
		for range 4 {
			time.Sleep(7 * time.Second)
			fmt.Fprint(dripping, " ")
		}
		dripping.gets(408, "slow_client", 30*time.Second)

		idle := dial().post("/tools/get_app_version", 2, "{}")
		idle.gets(200, "Tickside", 0)
		idle.isClosed(2 * time.Minute)
	})
}

func TestAStalledSenderDoesNotCostOthersTheirTurn(t *testing.T) {
	serve(t, func(_ *testing.T, dial func() client) {
		dial().post("/tools/get_app_version", bigBody, "{")
		synctest.Wait()
		dial().post("/tools/get_app_version", 1<<20, strings.Repeat(" ", 1<<20)).gets(200, "Tickside", 0)
		dial().post("/tools/get_app_version", bigBody, strings.Repeat(" ", bigBody)).
			gets(200, "Tickside", 8*time.Second)
	})
}

func TestSlowReaders(t *testing.T) {
	serve(t, func(t *testing.T, dial func() client) {
		for _, c := range []struct {
			pause time.Duration // before each MiB
			whole bool
		}{{3 * time.Second, true}, {5 * time.Second, false}, {9 * time.Second, false}} {
			reader := dial().post("/tools/big", 0, "")
			var err error
			for i := 0; i < bigBody>>20 && err == nil; i++ {
				time.Sleep(c.pause)
				_, err = io.CopyN(io.Discard, reader, 1<<20)
			}
			if (err == nil) != c.whole {
				t.Errorf("with pauses of %s: %v", c.pause, err)
			}
			reader.Close()
		}
	})
}

func TestTheServersOwnTimeIsNotHeldAgainstTheClient(t *testing.T) {
	serve(t, func(_ *testing.T, dial func() client) {
		const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"slow"}}`
		dial().post("/tools/slow", 0, "").gets(200, "done", time.Minute)
		dial().post("/tools/slow", 2, "{}").gets(200, "done", time.Minute)
		dial().post("/mcp", 2*len(call)+3, "["+call+","+call+"]").gets(200, `"isError":false}}]`, 2*time.Minute)
	})
}
