package httpclient

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/tickside/tickside/api"
)

// errorBytes bounds the body of a refusal to open a stream.
const errorBytes = 64 << 10

var errSilent = errors.New("fell silent")

// Lines reads a reply that never ends. It calls opened once the service has accepted the request, and then line
// for each line. It makes one attempt, and returns when ctx ends, the connection fails, or nothing has arrived for
// the length of silence. The error is never nil.
func (c *Client) Lines(
	ctx context.Context, request Request, silence time.Duration, opened func(), line func([]byte),
) error {
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(silence, func() { cancel(errSilent) })
	defer watchdog.Stop()

	credentials, err := c.service.Credentials()
	if err != nil {
		return api.Errorf(api.BrokerUnavailable, "%s was not asked: %v", c.service.Name, err)
	}
	failed := c.readLines(watched, request, credentials, opened, func(text []byte) {
		line(text)
		watchdog.Reset(silence)
	})
	switch {
	case ctx.Err() != nil:
		return api.AsError(ctx.Err())
	case errors.Is(context.Cause(watched), errSilent):
		return api.Errorf(api.BrokerUnavailable, "%s's stream has been silent for %s", c.service.Name, silence)
	}
	secrets := append(secretsIn(credentials), c.secrets...)
	return api.Errorf(api.BrokerUnavailable, "%s %s%s", c.service.Name, Redact(failed.message, secrets...),
		failed.advice)
}

func (c *Client) readLines(
	ctx context.Context, request Request, credentials map[string]string, opened func(), line func([]byte),
) *failure {
	call, err := c.prepare(request)
	if err != nil {
		return notSent("was not asked: %v", err)
	}
	response, err := call.SetContext(ctx).SetHeaders(credentials).SetDoNotParseResponse(true).Get(request.Path)
	if err != nil {
		return transportFailure(err, false)
	}
	body := response.RawBody()
	defer body.Close()
	if response.StatusCode() != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(body, errorBytes)) // the status alone is enough to report
		if failed := c.classify(Reply{response.StatusCode(), response.Header(), text}, request.Class); failed != nil {
			return failed
		}
	}
	opened()
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, replyBytes)
	for lines.Scan() {
		line(lines.Bytes())
	}
	if lines.Err() != nil {
		return &failure{message: "cut off its stream: " + lines.Err().Error()}
	}
	return &failure{message: "ended its stream"}
}
