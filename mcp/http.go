package mcp

import (
	"bufio"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/httpserver"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/sidecar/tools"
)

// newExchange reads the query parameters toolsets and format.
func (s *Server) newExchange(r *http.Request) (x exchange, err error) {
	x.markdown = s.Markdown
	if r.URL.RawQuery == "" {
		return x, nil
	}
	query := r.URL.Query()
	switch format := strings.ToLower(query.Get("format")); format {
	case "markdown", "json":
		x.markdown = format == "markdown"
	case "":
	default:
		return x, api.Errorf(api.InvalidArgument, "format must be json or markdown").At("format")
	}
	x.toolsets, err = tools.ParseToolsets(strings.Join(query["toolsets"], ","))
	return x, err
}

// ServeRPC answers POST /mcp, whatever its Accept header says. ctx carries the caller.
func (s *Server) ServeRPC(ctx context.Context, w http.ResponseWriter, r *http.Request, body []byte) error {
	x, err := s.newExchange(r)
	if err != nil {
		return err
	}
	messages, isBatch, fault := parse(body)
	if fault == nil && isBatch {
		fault = checkBatch(r.Header.Get(versionHeaderKey))
	}
	messages = slices.DeleteFunc(messages, func(m message) bool { return !m.needsReply() })
	switch {
	case fault != nil:
		send(w, &response{fault: fault})
	case len(messages) == 0:
		w.WriteHeader(http.StatusAccepted)
	case isBatch:
		s.sendBatch(ctx, w, r.Header, x, messages)
	default:
		x.message = &messages[0]
		send(w, s.answer(ctx, x, r.Header))
	}
	return nil
}

func (s *Server) sendBatch(
	ctx context.Context,
	w http.ResponseWriter,
	header http.Header,
	x exchange,
	messages []message,
) {
	httpserver.BeginJSON(w, http.StatusOK)
	answer := func(i int) *response {
		x.message = &messages[i]
		reply := s.answer(ctx, x, header)
		// The time that calls take must not count against the client's time to read.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(httpserver.TransferTimeout))
		return reply
	}
	_ = buffered(
		w,
		func(out *bufio.Writer) { writeBatch(out, len(messages), answer) },
	) // fails only if the caller has gone
}

func send(w http.ResponseWriter, r *response) { sendJSON(w, r.status(), r.write) }

// sendJSON states the length of a reply that fits the buffer, which saves the write that ends a chunked one.
func sendJSON(w http.ResponseWriter, status int, write func(*bufio.Writer)) {
	body := &firstWriter{Writer: w, before: func() { httpserver.BeginJSON(w, status) }}
	_ = buffered(body, func(out *bufio.Writer) { // fails only if the caller has gone
		write(out)
		if !body.begun {
			w.Header().Set("Content-Length", strconv.Itoa(out.Buffered()))
		}
	})
}

// ServeMethod answers a route such as POST /mcp/tools/call: the method's params
// in and its result out, with no envelope.
func (s *Server) ServeMethod(
	ctx context.Context,
	w http.ResponseWriter,
	r *http.Request,
	method string,
	body []byte,
) error {
	x, err := s.newExchange(r)
	if err != nil {
		return err
	}
	x.message = &message{method: method}
	body = jsonbind.Trim(body)
	if len(body) > 0 {
		if fault := parseFault(body, jsonbind.ReadWhole(body, x.params.read)); fault != nil {
			return api.Errorf(api.InvalidArgument, "%s", fault.Message)
		}
	}
	reply := s.dispatch(ctx, &x)
	if reply.fault != nil {
		return api.Errorf(api.InvalidArgument, "%s", reply.fault.Message)
	}
	sendJSON(w, http.StatusOK, reply.writeResult)
	return nil
}

// Refuse reports, as JSON-RPC, a request that was turned away before it was read.
func (s *Server) Refuse(w http.ResponseWriter, failure *api.Error) {
	httpserver.WriteFailure(w, failure, struct {
		Version string    `json:"jsonrpc"`
		Error   *rpcError `json:"error"`
	}{"2.0", refusal(failure)})
}

// refusal uses the HTTP status as its code where JSON-RPC reserves none.
func refusal(failure *api.Error) *rpcError {
	fault := &rpcError{Code: failure.Status(), Message: failure.Message}
	if failure.Code == api.InvalidArgument || failure.Code == api.TooLarge {
		fault.Code = codeInvalidRequest
	}
	return fault
}
