package client_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
)

type nothing = api.NoArguments

var (
	read  = api.Operation[nothing, nothing]{Spec: api.Spec{Name: "read"}}
	write = api.Operation[nothing, nothing]{Spec: api.Spec{Name: "write", Effect: api.Effect{Writes: true}}}
)

const token = "the-token"

func newClient(t *testing.T, options client.Options) *client.Client {
	t.Helper()
	if options.Token == nil {
		options.Token = func() (string, error) { return token, nil }
	}
	gateway, err := client.NewClient(options)
	if err != nil {
		t.Fatal(err)
	}
	return gateway
}

func call(ctx context.Context, gateway *client.Client, operation api.Operation[nothing, nothing]) error {
	_, err := client.Call(ctx, gateway, operation, &nothing{})
	return err
}

func requireUnavailable(t *testing.T, err error, cause string) {
	t.Helper()
	requireFailure(t, err, api.GatewayUnavailable, cause)
}

func requireFailure(t *testing.T, err error, code api.Code, cause string) {
	t.Helper()
	if !api.HasCode(err, code) || !strings.Contains(err.Error(), cause) {
		t.Fatalf("want %s with %q, got %v", code, cause, err)
	}
	for _, private := range []string{token, "password", "<"} {
		if strings.Contains(err.Error(), private) {
			t.Errorf("%q is in: %v", private, err)
		}
	}
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

var healthy = answer(200, `{"version":"1","brokers":"up"}`)

func TestOnlyReadsAreRetried(t *testing.T) {
	for name, c := range map[string]struct {
		fault     http.HandlerFunc
		readTries int32
		cause     string
	}{
		"a dropped connection": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, 3,
			"unreachable"},
		"a reply cut short": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, "{}")
		}, 3, "unreachable"},
		"a proxy's error page": {answer(502, "<html>Bad Gateway</html>"), 3, "HTTP 502"},
		"a proxy's login page": {answer(200, "<html>Sign in</html>"), 1, "not a result"},
		"a redirect":           {answer(307, ""), 3, "redirect"},
		"a wrong token":        {answer(401, `{"code":"unauthorized"}`), 1, "refused the token"},
	} {
		t.Run(name, func(t *testing.T) {
			var tries, failures atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				if tries.Add(1) <= failures.Load() {
					c.fault(w, r)
				} else {
					healthy(w, r)
				}
			}))
			defer server.Close()
			gateway := newClient(
				t,
				client.Options{URL: strings.Replace(server.URL, "//", "//user:password@", 1), Timeout: time.Minute},
			)
			try := func(operation api.Operation[nothing, nothing], failing, wantTries int32) error {
				tries.Store(0)
				failures.Store(failing)
				err := call(t.Context(), gateway, operation)
				if tries.Load() != wantTries {
					t.Errorf("%s was sent %d times, want %d", operation.Name, tries.Load(), wantTries)
				}
				return err
			}
			requireUnavailable(t, try(read, 99, c.readTries), c.cause)
			// This also leaves a connection to reuse, on which net/http is readier to resend.
			if err := try(read, c.readTries-1, c.readTries); err != nil {
				t.Errorf("a read whose last try worked: %v", err)
			}
			ofWrite := api.OutcomeUnknown
			if name == "a wrong token" { // the one fault here that shows that nothing ran
				ofWrite = api.GatewayUnavailable
			}
			requireFailure(t, try(write, 1, 1), ofWrite, c.cause)
		})
	}
}

// scripted is a gateway for tests on a fake clock.
type scripted struct {
	mutex    sync.Mutex
	handler  http.HandlerFunc
	arrivals []time.Time
}

func (s *scripted) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	handler := s.handler
	s.arrivals = append(s.arrivals, time.Now())
	s.mutex.Unlock()
	handler(w, r)
}

// become changes how it answers, and returns when the calls since the last change came.
func (s *scripted) become(handler http.HandlerFunc) (arrivals []time.Time) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.handler, s.arrivals, arrivals = handler, nil, s.arrivals
	return arrivals
}

func onFakeClock(t *testing.T, first http.HandlerFunc, test func(*testing.T, *scripted, *client.Client)) {
	synctest.Test(t, func(t *testing.T) {
		script := &scripted{handler: first}
		test(t, script, newClient(t, client.Options{Handler: script, Timeout: 10 * time.Second}))
	})
}

func hang(_ http.ResponseWriter, r *http.Request) {
	<-r.Context().Done()
	time.Sleep(time.Nanosecond) // so that the client gives up first
}

func TestRetriesBackOff(t *testing.T) {
	onFakeClock(t, answer(503, ""), func(t *testing.T, script *scripted, gateway *client.Client) {
		requireUnavailable(t, call(t.Context(), gateway, read), "HTTP 503")
		at := script.become(nil)
		if len(at) != 3 || at[1].Sub(at[0]) < 20*time.Millisecond || at[2].Sub(at[1]) < at[1].Sub(at[0]) {
			t.Errorf("tried at %v", at)
		}
	})
}

func TestATimeOutCoversTheWholeCall(t *testing.T) {
	onFakeClock(t, hang, func(t *testing.T, script *scripted, gateway *client.Client) {
		for operation, code := range map[api.Operation[nothing, nothing]]api.Code{read: api.GatewayUnavailable,
			write: api.OutcomeUnknown} {
			began := time.Now()
			requireFailure(t, call(t.Context(), gateway, operation), code, "timed out after 10s")
			if took, tries := time.Since(began), len(script.become(hang)); took != 10*time.Second || tries != 1 {
				t.Errorf("%s took %s and %d tries", operation.Name, took, tries)
			}
		}
		time.Sleep(time.Second)
	})
}

func TestTheBreakerOpensAndProbesAgain(t *testing.T) {
	onFakeClock(t, answer(502, ""), func(t *testing.T, script *scripted, gateway *client.Client) {
		for range 3 {
			requireFailure(t, call(t.Context(), gateway, write), api.OutcomeUnknown, "HTTP 502")
		}
		for range 7 {
			requireUnavailable(t, call(t.Context(), gateway, write), "HTTP 502")
		}
		if sent := len(script.become(answer(502, ""))); sent != 3 {
			t.Errorf("%d calls were sent, want 3 and then none", sent)
		}
		gateway.Watch(t.Context(), 0)
		time.Sleep(time.Minute)
		if state, _ := gateway.States(); state != api.Down {
			t.Errorf("the gateway is %s", state)
		}
		script.become(healthy)
		time.Sleep(2 * time.Second)
		if state, brokers := gateway.States(); state != api.Up || brokers != api.Up {
			t.Errorf("two seconds after its return the gateway is %s, and its brokers %s", state, brokers)
		}
		if err := call(t.Context(), gateway, write); err != nil {
			t.Error(err)
		}
	})
}

func TestRefusalsAndImpatientCallersLeaveTheBreakerClosed(t *testing.T) {
	onFakeClock(
		t,
		answer(502, `{"error":"the feed is out","code":"feed_unavailable"}`),
		func(t *testing.T, script *scripted, gateway *client.Client) {
			for range 10 {
				if err := call(
					t.Context(),
					gateway,
					read,
				); !api.HasCode(err, api.FeedUnavailable) ||
					err.Error() != "the feed is out" {
					t.Fatal(err)
				}
			}
			if sent := len(script.become(hang)); sent != 10 {
				t.Errorf("10 refused calls were sent %d times", sent)
			}
			for range 10 {
				ctx, cancel := context.WithCancel(t.Context())
				time.AfterFunc(time.Millisecond, cancel)
				if err := call(ctx, gateway, read); api.AsError(err).Code != api.Cancelled {
					t.Fatal(err)
				}
			}
			time.Sleep(time.Millisecond)
		},
	)
}

func TestGatewaysThatStartTogetherShareOneToken(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "token")
	var tokens [8]string
	var gateways sync.WaitGroup
	for i := range tokens {
		gateways.Go(func() {
			var err error
			tokens[i], err = client.LoadOrCreateToken(path)
			if err != nil {
				t.Error(err)
			}
		})
	}
	gateways.Wait()
	for _, token := range tokens {
		if token != tokens[0] || len(token) < 43 {
			t.Fatalf("got %q", tokens)
		}
	}
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("left %v", files)
	}
}
