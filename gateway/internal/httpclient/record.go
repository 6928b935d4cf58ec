package httpclient

import (
	"cmp"
	"encoding/json"
	"net/http"
	"time"

	"github.com/tickside/tickside/gateway/internal/recording"
)

// record adds an attempt to the service's recording, if there is one. The base URL and the request's headers, which
// carry the credentials, are left out. The secrets are named as well, since a service may quote them.
func (c *Client) record(request Request, reply Reply, secrets []string) {
	track := c.service.Recording
	if !track.On() {
		return
	}
	exchange := recording.Exchange{
		Time: time.Now().UTC(), Method: cmp.Or(request.Method, http.MethodGet), Path: request.Path,
		Request: request.Form.Encode(), Status: reply.Status, Reply: string(reply.Body),
		ContentType: reply.Header.Get("Content-Type"), RetryAfter: reply.Header.Get("Retry-After"),
	}
	if len(request.Query) > 0 {
		exchange.Path += "?" + request.Query.Encode()
	}
	if request.JSON != nil {
		body, _ := json.Marshal(request.JSON) // prepare has encoded it once
		exchange.Request = string(body)
	}
	track.Hide(secrets...)
	track.Add(exchange)
}
