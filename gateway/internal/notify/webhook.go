package notify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-resty/resty/v2"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// errGone is how a webhook asks for no more events.
var errGone = errors.New("it answered 410 Gone, so nothing more is sent until the gateway restarts")

// newWebhook posts events as Standard Webhooks describes: https://www.standardwebhooks.com.
func newWebhook(address *url.URL, secret string) (func(context.Context, []api.Event) error, error) {
	if address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return nil, errors.New("has a webhook that does not look like https://host/path")
	}
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return nil, errors.New("needs a secret in base64, with or without whsec_ in front; " +
			"openssl rand -base64 32 makes one")
	}
	client := httpclient.Plain()
	return func(ctx context.Context, events []api.Event) error {
		body, err := jsonbind.Marshal(events[0])
		if err != nil {
			return err
		}
		id, now := fmt.Sprint(int64(events[0].ID)), time.Now()
		signature, err := signer.Sign(id, now, body)
		if err != nil {
			return err
		}
		return postJSON(ctx, client.R().SetBody(body).SetHeaders(map[string]string{
			standardwebhooks.HeaderWebhookID:        id,
			standardwebhooks.HeaderWebhookTimestamp: strconv.FormatInt(now.Unix(), 10),
			standardwebhooks.HeaderWebhookSignature: signature,
		}), address.String())
	}, nil
}

// mostReplyBytes bounds what is read of a reply, of which only the status matters.
const mostReplyBytes = 64 << 10

func postJSON(ctx context.Context, request *resty.Request, address string) error {
	reply, err := request.SetContext(ctx).SetHeader("Content-Type", "application/json").
		SetDoNotParseResponse(true).Post(address)
	if err != nil {
		return err
	}
	defer reply.RawBody().Close()
	_, _ = io.CopyN(io.Discard, reply.RawBody(), mostReplyBytes) // so that the connection can be used again
	switch {
	case reply.IsSuccess():
		return nil
	case reply.StatusCode() == http.StatusGone:
		return errGone
	}
	return fmt.Errorf("it answered %d %s", reply.StatusCode(), http.StatusText(reply.StatusCode()))
}
