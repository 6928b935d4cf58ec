package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"
)

const hookSecret = "whsec_bWFkZS11cC1zZWNyZXQtZm9yLXRlc3Rz"

// hook is a webhook's receiver, which verifies each request with the Standard Webhooks library.
type hook struct {
	url string
	mu  sync.Mutex
	// messages are those accepted, in order and without immediate repeats. ids has each one's webhook-id.
	messages []string
	ids      map[string]string
}

func newHook(t *testing.T, failing float64) *hook {
	verifier, err := standardwebhooks.NewWebhook(hookSecret)
	require.NoError(t, err)
	h, random := &hook{ids: map[string]string{}}, rand.New(rand.NewPCG(1, 1))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the gateway was killed
		}
		var event struct{ Message string }
		if err := cmp.Or(verifier.Verify(body, r.Header), json.Unmarshal(body, &event)); err != nil {
			t.Errorf("%s: %v", body, err)
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		id := r.Header.Get("webhook-id")
		if earlier, seen := h.ids[event.Message]; seen && earlier != id {
			t.Errorf("%s came as %s and as %s", event.Message, earlier, id)
		}
		h.ids[event.Message] = id
		if random.Float64() < failing {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		h.messages = slices.Compact(append(h.messages, event.Message))
	}))
	t.Cleanup(server.Close)
	h.url = server.URL
	return h
}

func (h *hook) received() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.messages)
}

func (h *hook) config(t *testing.T) string {
	return writeConfig(t, fmt.Sprintf("notify: [{webhook: %q, secret: %s}]", h.url, hookSecret))
}

func TestEveryEventReachesAFailingWebhookInOrderThroughKills(t *testing.T) {
	t.Parallel()
	count := 1000
	if testing.Short() {
		count = 50
	}
	receiver, state := newHook(t, 0.5), t.TempDir()
	line := []string{"gateway", "--gateway-token", contractToken, "--state-dir", state, "--config", receiver.config(t)}
	gateways := []*server{start(t, line...), start(t, line...)}
	var want []string
	random := rand.New(rand.NewPCG(2, 2))
	for len(want) < count {
		for range min(1+random.IntN(80), count-len(want)) {
			want = append(want, fmt.Sprint("Event ", len(want)))
			appendEvent(t, state, "paper", "alert", want[len(want)-1])
		}
		due := len(want) - random.IntN(20)
		eventually(t, "deliveries go on", func() bool { return len(receiver.received()) >= due })
		victim := random.IntN(len(gateways))
		gateways[victim].kill()
		gateways[victim] = start(t, line...)
	}
	eventually(t, "every event has arrived", func() bool { return len(receiver.received()) >= count })
	require.Equal(t, want, receiver.received())
}

func TestASingleCommandDeliversItsEventAndDoctorSendsATest(t *testing.T) {
	t.Parallel()
	receiver := newHook(t, 0)
	flags := []string{"--state-dir", t.TempDir(), "--config", receiver.config(t)}
	run(t, "", append([]string{"call", "halt_trading", `{"reason":"lunch"}`, "--enable-write"}, flags...)...).printed(t)
	require.Equal(t, []string{"Trading is halted; exits still work."}, receiver.received())
	contains(t, run(t, "", append([]string{"doctor", "--notify-test"}, flags...)...).stdout,
		"ok    notify[0], webhook: it accepted a test")
	require.Contains(t, receiver.received(), "This is a test from tickside doctor.")
}
