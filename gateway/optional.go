package gateway

import (
	"context"
	"time"

	"github.com/goccy/go-json"

	"github.com/tickside/tickside/api"
)

// CallOptional runs, once, an operation that the caller can do without, allowing it extra time.
// It goes round the breaker, so that a slow source, or an engine that lacks it, never shuts out an order.
func CallOptional[In, Out any](ctx context.Context, c *Client, operation api.Operation[In, Out], input *In, extra time.Duration) (*Out, error) {
	body, err := json.Marshal(input)
	if err != nil {
		return nil, err
	}
	reply, err := c.post(ctx, &call{name: operation.Name, body: body, via: c.writes, timeout: c.options.Timeout + extra})
	if err != nil {
		return nil, err
	}
	output := new(Out)
	if err := json.Unmarshal(reply, output); err != nil {
		return nil, c.unavailable("gave a reply that does not fit %s", operation.Name).Because(err)
	}
	return output, nil
}
