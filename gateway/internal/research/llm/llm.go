// Package llm has a language model debate a trade, through an OpenAI-compatible
// chat endpoint. The model is given no tools, and what it says is only text.
package llm

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/store"
)

// DefaultTimeoutSeconds leaves room within the minute that many MCP clients wait.
const DefaultTimeoutSeconds = 45

const (
	debatesAtOnce = 4
	replyBytes    = 256 << 10
	// answerBytes is far more than a role is asked for. It bounds what the later roles are sent.
	answerBytes = 8 << 10
	// shortestToken stops a dummy token for a local server, such as "x", from being redacted out of ordinary words.
	shortestToken = 8
)

// Settings are the config's llm section.
type Settings struct {
	// URL is what comes before /chat/completions.
	URL, Model, Token string
	// TimeoutSeconds bounds a whole debate.
	TimeoutSeconds int
	// DebatesPerDay is for all the processes of a state directory together.
	DebatesPerDay int
}

// Model is one model at one endpoint. A nil Model is none. It is safe for concurrent use.
type Model struct {
	settings  Settings
	client    *httpclient.Client
	semaphore chan struct{}
	store     *store.Store
	now       func() time.Time
}

// New checks the settings, which may be nil. It makes no connection.
func New(settings *Settings, db *store.Store, now func() time.Time) (*Model, error) {
	if settings == nil {
		return nil, nil
	}
	service := httpclient.Service{
		Name: "the endpoint", URL: settings.URL, Renew: "check token under llm: in the config",
	}
	if settings.Token != "" {
		service.Credentials = func() (map[string]string, error) {
			return map[string]string{"Authorization": "Bearer " + settings.Token}, nil
		}
	}
	client, err := httpclient.New(service)
	return &Model{*settings, client, make(chan struct{}, debatesAtOnce), db, now}, err
}

func (m *Model) timeout() time.Duration {
	return time.Duration(m.settings.TimeoutSeconds) * time.Second
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// chatRequest sets no temperature or token limit, as endpoints disagree on which they take.
type chatRequest struct {
	Model    string    `json:"model"`
	Messages []message `json:"messages"`
}

type chatReply struct {
	Choices []struct {
		Message struct {
			Content content `json:"content"`
		} `json:"message"`
	} `json:"choices"`
}

// content is an answer's text. Some reasoning models send a list of parts, of which the thinking is left out.
type content string

func (c *content) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		return json.Unmarshal(text, (*string)(c))
	}
	var parts []struct{ Type, Text string }
	if err := json.Unmarshal(text, &parts); err != nil {
		return err
	}
	for _, part := range parts {
		if part.Type == "text" {
			*c += content(part.Text)
		}
	}
	return nil
}

// complete sends one chat request, once.
func (m *Model) complete(ctx context.Context, instructions, evidence string) (string, error) {
	var reply chatReply
	_, err := m.client.Write(ctx, httpclient.Request{
		Method: http.MethodPost, Path: "/chat/completions", Timeout: m.timeout(), MaxBytes: replyBytes,
		JSON: chatRequest{m.settings.Model, []message{{"system", instructions}, {"user", evidence}}},
	}, &reply)
	if err != nil {
		return "", err
	}
	var answer string
	if len(reply.Choices) > 0 {
		answer = string(reply.Choices[0].Message.Content)
	}
	if _, afterThinking, ok := strings.Cut(answer, "</think>"); ok { // local reasoning models put their working first
		answer = afterThinking
	}
	answer = m.plain(answer)
	switch {
	case answer == "":
		return "", errors.New("the answer has no text")
	case len(answer) > answerBytes:
		return "", errors.New("the answer is far longer than was asked for")
	}
	return answer, nil
}

// plain makes a model's text one line with no control characters, and without the token.
func (m *Model) plain(text string) string {
	if len(m.settings.Token) >= shortestToken {
		text = strings.ReplaceAll(text, m.settings.Token, "[hidden]")
	}
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsGraphic(r)
	}), " ")
}
