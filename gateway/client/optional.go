package client

import (
	"context"
	"encoding/json"
	"time"

	"github.com/tickside/tickside/api"
)

// CallOptional runs, once, an operation that the caller can do without, allowing it extra time.
// It bypasses the breaker, so that a slow source, or an engine that lacks it, never blocks an order.
func CallOptional[In, Out any](
	ctx context.Context,
	c *Client,
	operation api.Operation[In, Out],
	input *In,
	extra time.Duration,
) (*Out, error) {
	body, err := json.Marshal(input)
	if err != nil {
		return nil, err
	}
	reply, err := c.post(
		ctx,
		&call{name: operation.Name, body: body, via: c.writes, timeout: c.options.Timeout + extra},
	)
	if err != nil {
		return nil, err
	}
	return decode[Out](c, operation.Name, reply)
}
