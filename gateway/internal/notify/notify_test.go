package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"strings"
	"testing"
	"time"

	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/telegram"
	"github.com/stretchr/testify/require"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/events"
	"github.com/tickside/tickside/gateway/internal/store"
)

const secret = "whsec_bWFkZS11cC1zZWNyZXQtZm9yLXRlc3Rz"

// inbox is a server that passes on each request's body, and answers with the next of its statuses and then with 200.
func inbox(t *testing.T, statuses ...int) (address string, bodies <-chan string) {
	received := make(chan string, 100)
	answers := make(chan int, len(statuses))
	for _, status := range statuses {
		answers <- status
	}
	close(answers)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- string(body)
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(max(<-answers, http.StatusOK))
		_, _ = io.WriteString(w, "{}")
	}))
	t.Cleanup(server.Close)
	return server.URL, received
}

func ntfyAt(address string) Settings {
	return Settings{URL: "ntfy://" + strings.TrimPrefix(address, "http://") + "/hiddentopic?scheme=http"}
}

func receiverOf(t *testing.T, settings Settings) *Receiver {
	t.Helper()
	receiver, err := NewReceiver(settings)
	require.NoError(t, err)
	return receiver
}

func newLog(t *testing.T) (db *store.Store, add func(...api.Event)) {
	db = store.New(t.TempDir())
	t.Cleanup(func() { db.Close() })
	return db, func(added ...api.Event) {
		require.NoError(t, db.Write(func(tx *store.Tx) error { return events.Append(tx, added...) }))
	}
}

func start(t *testing.T, db *store.Store, settings ...Settings) (notifier *Notifier, stop func()) {
	var receivers []*Receiver
	for _, one := range settings {
		receivers = append(receivers, receiverOf(t, one))
	}
	notifier = New(db, receivers)
	notifier.Register()
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		notifier.Run(ctx)
		close(done)
	}()
	stop = func() {
		cancel()
		<-done
	}
	t.Cleanup(stop)
	return notifier, stop
}

func next(t *testing.T, bodies <-chan string) string {
	t.Helper()
	select {
	case body := <-bodies:
		return body
	case <-time.After(time.Minute):
		t.Fatal("nothing was delivered")
		return ""
	}
}

func alert(message string) api.Event { return api.Event{Type: api.AlertEvent, Message: message} }

func TestAWebhookGetsItsTypesInOrderPastFailuresAndADeadReceiver(t *testing.T) {
	t.Parallel()
	db, add := newLog(t)
	add(alert("before"))
	address, bodies := inbox(t, http.StatusInternalServerError, http.StatusFound)
	start(t, db, Settings{Webhook: "http://127.0.0.1:1/", Secret: secret},
		Settings{Webhook: address, Secret: secret, Types: []string{"alert"}})
	add(alert("one"), api.Event{Type: api.FillEvent}, alert("two"))
	for _, want := range []string{"one", "one", "one", "two"} {
		var event api.Event
		require.NoError(t, json.Unmarshal([]byte(next(t, bodies)), &event))
		require.Equal(t, want, event.Message)
	}
}

func TestGoneStopsAWebhookUntilARestart(t *testing.T) {
	t.Parallel()
	db, add := newLog(t)
	address, bodies := inbox(t, http.StatusGone)
	settings := Settings{Webhook: address, Secret: secret}
	notifier, stop := start(t, db, settings)
	add(alert("one"))
	next(t, bodies)
	stop()
	require.Empty(t, bodies)
	require.Contains(t, notifier.Checks(t.Context(), false)[0].Detail, "410 Gone")
	_, stop = start(t, db, settings)
	require.Contains(t, next(t, bodies), `"one"`)
	stop()
	require.True(t, notifier.Checks(t.Context(), false)[0].OK)
}

func TestAPhoneHearsOnlyOfWhatNeedsAPerson(t *testing.T) {
	t.Parallel()
	db, add := newLog(t)
	address, bodies := inbox(t)
	_, stop := start(t, db, ntfyAt(address))
	add(
		api.Event{Type: api.FillEvent}, api.Event{Type: api.ApprovalEvent, Status: api.Accepted},
		api.Event{Type: api.ProtectionEvent, Protected: new(true)},
		api.Event{Type: api.ApprovalEvent, Status: api.PendingApproval, Message: "Waits."},
		api.Event{Type: api.ProtectionEvent, Protected: new(false), Message: "Lost."},
		api.Event{Type: api.ProtectionEvent, Message: "Stopped out."},
		api.Event{Type: api.HaltEvent, AccountKey: "fx", Mode: api.Live, Message: "Halted.", Reason: "a\nhalt: b"},
	)
	for _, want := range []string{
		"approval: Waits. (", "protection: Lost. (", "protection: Stopped out. (",
		"halt, live account fx: Halted. Reason: a halt: b (",
	} {
		require.Contains(t, next(t, bodies), want)
	}
	stop()
	require.Empty(t, bodies)
}

func TestAStormIsOneDigestThatShowsTheHaltAndIsRetriedUnchanged(t *testing.T) {
	t.Parallel()
	db, add := newLog(t)
	address, bodies := inbox(t, http.StatusBadGateway)
	_, stop := start(t, db, ntfyAt(address))
	var storm []api.Event
	for range 500 {
		storm = append(storm, api.Event{Type: api.AlertEvent, Message: strings.Repeat("語", 300)})
	}
	add(append(storm, api.Event{Type: api.HaltEvent, Message: "Halted."})...)
	digest := next(t, bodies)
	for _, want := range []string{"501 events (alert 500, halt 1):", "halt: Halted.", "And 493 more"} {
		require.Contains(t, digest, want)
	}
	require.LessOrEqual(t, len(digest), 4096)
	add(alert("later"))
	stop()
	start(t, db, ntfyAt(address))
	require.Equal(t, digest, next(t, bodies))
	require.Contains(t, next(t, bodies), "alert: later (")
}

func TestTelegramGetsPlainTextAndAnOutageIsAFailure(t *testing.T) {
	const token = "12345:madeUpToken"
	receiver := receiverOf(t, Settings{URL: "telegram://" + token + "@telegram?chats=77"})
	defer func(address string) { telegramAPI = address }(telegramAPI)
	var bodies <-chan string
	telegramAPI, bodies = inbox(t)
	require.NoError(t, receiver.send(t.Context(), []api.Event{alert("<b>x</b>")}))
	var sent telegram.SendMessagePayload
	require.NoError(t, json.Unmarshal([]byte(next(t, bodies)), &sent))
	require.Equal(t, "77 ", sent.ID+" "+sent.ParseMode)
	require.Contains(t, sent.Text, "alert: <b>x</b>")

	telegramAPI = "http://127.0.0.1:1"
	err := receiver.SendTest(t.Context())
	require.ErrorContains(t, err, "refused")
	require.NotContains(t, err.Error(), "madeUpToken")
}

// mailbox follows RFC 5321 for one message.
func mailbox(t *testing.T) (address string, mail <-chan string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	received := make(chan string, 1)
	go func() {
		connection, err := listener.Accept()
		if err != nil {
			return
		}
		defer connection.Close()
		client := textproto.NewConn(connection)
		for reply := "220 ready"; client.PrintfLine("%s", reply) == nil; {
			line, err := client.ReadLine()
			if err != nil {
				return
			}
			reply = "250 ok"
			switch line {
			case "DATA":
				_ = client.PrintfLine("354 go on")
				body, _ := client.ReadDotBytes()
				received <- string(body)
			case "QUIT":
				reply = "221 bye"
			}
		}
	}()
	return listener.Addr().String(), received
}

func TestMailIsPlainText(t *testing.T) {
	t.Parallel()
	address, mail := mailbox(t)
	receiver := receiverOf(t, Settings{URL: fmt.Sprintf("smtp://%s/?from=a@example.com&to=b@example.com", address)})
	require.NoError(t, receiver.send(t.Context(), []api.Event{alert("x\r\nBcc: c@example.com")}))
	got := next(t, mail)
	require.Contains(t, got, "text/plain")
	require.Contains(t, got, "alert: x  Bcc: c@example.com")
}

func TestMarkupIsEscaped(t *testing.T) {
	require.Equal(t, "&lt;!channel&gt; &lt;https://x|y&gt; &amp;", slackEscaper.Replace("<!channel> <https://x|y> &"))
	require.Equal(t, `\@everyone \[y\](https://x) \*\\`, escapeForDiscord(`@everyone [y](https://x) *\`))
}

func TestBadSettingsAreRefusedWithoutBeingQuoted(t *testing.T) {
	receiverOf(t, Settings{URL: "slack://hook:T00000000-B00000000-abcdefghijklmnopqrstuvwx@webhook"})
	receiverOf(t, Settings{URL: "discord://madeUpToken@123456789"})
	for want, settings := range map[string]Settings{
		"either webhook or url": {},
		"secret in base64":      {Webhook: "https://example.com/madeUp"},
		"https://host/path":     {Webhook: "example.com/madeUp", Secret: secret},
		"goes under webhook":    {URL: "https://example.com/madeUp"},
		"only a webhook":        {URL: "ntfy://example.com/madeUp", Secret: secret},
		"unknown event type":    {URL: "ntfy://example.com/madeUp", Types: []string{"fills"}},
		"telegram://TOKEN":      {URL: "telegram://madeUp@telegram"},
		"asks for markup":       {URL: "discord://madeUp@123?json=yes"},
		"percent-encode":        {URL: "smtp://me:madeUp%@example.com"},
	} {
		_, err := NewReceiver(settings)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "madeUp")
	}
	err := receiverOf(t, ntfyAt("http://127.0.0.1:1")).SendTest(t.Context())
	require.ErrorContains(t, err, "refused")
	require.NotContains(t, err.Error(), "hiddentopic")
}
