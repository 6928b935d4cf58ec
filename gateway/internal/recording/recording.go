// Package recording saves the traffic between the gateway and its brokers and feeds, without credentials or
// account numbers, so that a user can attach it to a report and a test can replay it.
package recording

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// The methods of the exchanges with MetaTrader 4, which takes commands and answers in files.
const (
	SendCommand = "SEND"
	ReadFile    = "READ"
)

// Exchange is one request and its reply. Its JSON is a line of a recording.
type Exchange struct {
	Time   time.Time `json:"time"`
	Method string    `json:"method"`
	// Path is below the service's base URL, with its query; or else the name of a command or a file.
	Path    string `json:"path"`
	Request string `json:"request,omitempty"`
	// Status is 0 if there was no HTTP reply.
	Status      int    `json:"status,omitempty"`
	ContentType string `json:"contentType,omitempty"`
	RetryAfter  string `json:"retryAfter,omitempty"`
	Reply       string `json:"reply,omitempty"`
}

// Recording holds traffic in memory until Save, since a secret may appear before it is known to be one.
// A nil Recording records nothing.
type Recording struct {
	dir string

	mu      sync.Mutex
	tracks  map[string][]Exchange
	secrets map[string]bool
}

// New prepares a recording in dir, which must be new or empty.
func New(dir string) (*Recording, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	if len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty; name a new folder", dir)
	}
	return &Recording{dir: dir, tracks: map[string][]Exchange{}, secrets: map[string]bool{}}, nil
}

// Track is the part of a recording that belongs to one account or feed. The zero Track records nothing.
type Track struct {
	recording *Recording
	name      string
	private   []Private
}

// Track returns the track of the account or feed with that name.
func (r *Recording) Track(name string) Track { return Track{recording: r, name: name} }

// On reports whether the track records.
func (t Track) On() bool { return t.recording != nil }

// Hide names values that must not appear anywhere in the recording.
func (t Track) Hide(secrets ...string) {
	if !t.On() {
		return
	}
	t.recording.mu.Lock()
	defer t.recording.mu.Unlock()
	for _, secret := range secrets {
		t.recording.secrets[secret] = true
	}
}

// Hiding returns the track with the fields in which its service names the account or its holder.
func (t Track) Hiding(private ...Private) Track {
	t.private = private
	return t
}

// Add records an exchange.
func (t Track) Add(exchange Exchange) {
	if !t.On() {
		return
	}
	for _, private := range t.private {
		var found []string
		exchange.Reply, found = private.mask(exchange.Path, exchange.Reply)
		t.Hide(found...)
	}
	t.recording.mu.Lock()
	defer t.recording.mu.Unlock()
	t.recording.tracks[t.name] = append(t.recording.tracks[t.name], exchange)
}

// Save writes a file NAME.jsonl for each track that has traffic.
func (r *Recording) Save() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	redact := redactor(r.secrets)
	written := map[string]bool{}
	for name, exchanges := range r.tracks {
		var lines bytes.Buffer
		encoder := json.NewEncoder(&lines)
		encoder.SetEscapeHTML(false)
		for _, exchange := range exchanges {
			exchange.Path = redact(exchange.Path)
			exchange.Request = redact(exchange.Request)
			exchange.Reply = redact(exchange.Reply)
			if err := encoder.Encode(exchange); err != nil {
				return err
			}
		}
		// Users often name an account by its number or their mail address, so two names may become one.
		name = redact(name)
		for written[name] {
			name += "_"
		}
		written[name] = true
		if err := os.WriteFile(trackPath(r.dir, name), lines.Bytes(), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// Read returns the exchanges that were saved for one account or feed.
func Read(dir, name string) (exchanges []Exchange, err error) {
	contents, err := os.ReadFile(trackPath(dir, name))
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(contents))
	for {
		var exchange Exchange
		err := decoder.Decode(&exchange)
		if errors.Is(err, io.EOF) {
			return exchanges, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", trackPath(dir, name), err)
		}
		exchanges = append(exchanges, exchange)
	}
}

func trackPath(dir, name string) string { return filepath.Join(dir, url.QueryEscape(name)+".jsonl") }
