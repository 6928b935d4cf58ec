// Package notify delivers the event log to the operator's webhooks, phones and mailboxes.
//
// Each receiver has its own place in the log, which moves only after a delivery. So every event arrives at least
// once and in order, and a receiver that is down delays nothing else.
package notify

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

// sendTimeout bounds one attempt at a delivery.
const sendTimeout = 10 * time.Second

// Settings are one item of notify in the config.
type Settings struct {
	// Webhook is an address that is sent each event as JSON, signed with Secret.
	Webhook string `config:"webhook"`
	Secret  string `config:"secret"`
	// URL is a shoutrrr address, which is sent messages for a person to read.
	URL   string   `config:"url"`
	Types []string `config:"types"`
}

// Receiver is one checked address, and the events that it wants.
type Receiver struct {
	// ID is the same in every process that has this address, and does not reveal it.
	ID string
	// Kind is "webhook", or the name of the service.
	Kind string

	types []string
	// forPerson is set unless it is a webhook.
	forPerson bool
	// post delivers one event; or, for a person, a digest of several.
	post    func(ctx context.Context, events []api.Event) error
	secrets []string
}

// NewReceiver checks the settings. It makes no connection, and its errors quote no address or secret.
func NewReceiver(settings Settings) (*Receiver, error) {
	if (settings.Webhook == "") == (settings.URL == "") {
		return nil, errors.New("needs either webhook or url")
	}
	if err := api.CheckEventTypes(settings.Types); err != nil {
		return nil, errors.New("has an " + err.Message)
	}
	written := settings.Webhook + settings.URL
	address, err := url.Parse(written)
	if err != nil {
		return nil, errors.New("has an address that is not a URL; percent-encode any password or token in it")
	}
	hash := sha256.Sum256([]byte(written))
	r := &Receiver{ID: hex.EncodeToString(hash[:12]), types: settings.Types, secrets: secretsIn(address)}
	switch {
	case settings.Webhook != "":
		r.Kind = "webhook"
		r.post, err = newWebhook(address, settings.Secret)
	case settings.Secret != "":
		err = errors.New("has a secret, which only a webhook takes")
	default:
		r.Kind, r.forPerson = address.Scheme, true
		r.post, err = newMessenger(address)
	}
	return r, err
}

func (r *Receiver) wants(event api.Event) bool {
	if len(r.types) > 0 {
		return slices.Contains(r.types, string(event.Type))
	}
	return !r.forPerson || needsPerson(event)
}

// needsPerson picks approvals that wait, halts, stop-outs, lost protection and alerts.
func needsPerson(event api.Event) bool {
	switch event.Type {
	case api.ApprovalEvent:
		return event.Status == api.PendingApproval
	case api.ProtectionEvent:
		return event.Protected == nil || !*event.Protected
	case api.HaltEvent, api.AlertEvent, api.StrategyEvent:
		return true
	}
	return false
}

// send makes one attempt. Its error is fit to show.
func (r *Receiver) send(ctx context.Context, events []api.Event) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	err := r.post(ctx, events)
	if err == nil || errors.Is(err, errGone) {
		return err
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return errors.New(httpclient.Redact(err.Error(), r.secrets...))
}

// SendTest sends an event of the type "test", which no script should mistake for a real one.
func (r *Receiver) SendTest(ctx context.Context) error {
	now := time.Now().UTC()
	return r.send(ctx, []api.Event{{
		ID: api.Cursor(now.UnixMicro()), Type: "test", Time: now, Message: "This is a test from tickside doctor.",
	}})
}

// tokenPart matches the pieces of a token, which a service may put into its own URL in another order.
var tokenPart = regexp.MustCompile(`[A-Za-z0-9]{6,}`)

func secretsIn(address *url.URL) []string {
	password, _ := address.User.Password()
	secrets := []string{password, address.User.Username(), address.Path}
	return append(secrets, tokenPart.FindAllString(address.User.String()+" "+address.RequestURI(), -1)...)
}
