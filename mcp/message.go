package mcp

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// JSON-RPC and MCP error codes.
const (
	codeParse              = -32700
	codeInvalidRequest     = -32600
	codeMethodNotFound     = -32601
	codeInvalidParams      = -32602
	codeInternal           = -32603
	codeResourceNotFound   = -32002
	codeHeaderMismatch     = -32020
	codeUnsupportedVersion = -32022
)

// rpcError is a protocol fault, as opposed to a tool's failure.
type rpcError struct {
	Code    int        `json:"code"`
	Message string     `json:"message"`
	Data    *errorData `json:"data,omitempty"`
	status  int        // over HTTP
}

type errorData struct {
	Supported []string `json:"supported,omitempty"`
	Requested string   `json:"requested,omitempty"`
	URI       string   `json:"uri,omitempty"`
}

func (e *rpcError) Error() string { return e.Message }

func badRequest(code int, message string) *rpcError {
	return &rpcError{Code: code, Message: message, status: http.StatusBadRequest}
}

func invalidParams(message string) *rpcError {
	return &rpcError{Code: codeInvalidParams, Message: message, status: http.StatusOK}
}

// message is one JSON-RPC message. Its raw parts point into the request's body.
type message struct {
	id     jx.Raw // nil in a notification
	method string
	params params
	// isReply marks an answer to a request of ours; we send none, so it is ignored.
	isReply bool
	inBatch bool
	fault   *rpcError
	// unchecked is the whole body, if the syntax of the arguments is left to the tool.
	unchecked []byte
}

// params holds the members that any method reads.
type params struct {
	name, uri       string
	protocolVersion string // of the handshake
	arguments       jx.Raw
	ref, argument   jx.Raw // of completion/complete
	requestID       jx.Raw // of notifications/cancelled
	malformed       bool

	metaVersion     string
	hasMetaVersion  bool
	hasCapabilities bool
}

func (m *message) needsReply() bool { return m.fault != nil || m.id != nil && !m.isReply }

// parse reads a message or a batch. It fails only if nothing can be answered singly.
func parse(body []byte) (messages []message, isBatch bool, fault *rpcError) {
	body = jsonbind.Trim(body)
	if call, ok := parseCall(body); ok {
		return []message{call}, false, nil
	}
	return parseWhole(body)
}

func parseWhole(body []byte) (messages []message, isBatch bool, fault *rpcError) {
	readOne := func(d *jx.Decoder) error {
		if len(messages) == api.MaxBatch {
			return errBatchTooLong
		}
		messages = append(messages, message{inBatch: isBatch})
		return messages[len(messages)-1].read(d)
	}
	isBatch = jx.Raw(body).Type() == jx.Array
	err := jsonbind.ReadWhole(body, func(d *jx.Decoder) error {
		if isBatch {
			return d.Arr(readOne)
		}
		return readOne(d)
	})
	if err == nil && len(messages) == 0 {
		return nil, true, badRequest(codeInvalidRequest, "Invalid request: the batch is empty")
	}
	return messages, isBatch, parseFault(body, err)
}

var errBatchTooLong = api.Errorf(api.TooLarge, "the batch is too long: the limit is %d messages", api.MaxBatch)

func parseFault(body []byte, err error) *rpcError {
	if err == nil {
		return nil
	}
	if refused, ok := errors.AsType[*api.Error](err); ok {
		return badRequest(codeInvalidRequest, "Invalid request: "+refused.Message)
	}
	_, reason := jsonbind.SyntaxError(body)
	if strings.Contains(err.Error(), "depth: maximum") { // the decoder's own bound, far above ours
		reason = jsonbind.ErrTooDeep.Message
	}
	return badRequest(codeParse, "Parse error: "+reason)
}

func (m *message) read(d *jx.Decoder) error {
	if d.Next() != jx.Object {
		m.fault = badRequest(codeInvalidRequest, "Invalid request: a message must be a JSON object")
		return d.Skip()
	}
	var version string
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		if string(key) == "params" {
			return m.params.read(d)
		}
		value, err := jsonbind.RawValue(d, 1)
		switch string(key) {
		case "jsonrpc":
			version = text(value)
		case "id":
			m.id = value
		case "method":
			m.method = text(value)
		case "result", "error":
			m.isReply = true
		}
		return err
	})
	m.isReply = m.isReply && m.method == ""
	switch {
	case m.isReply:
	case m.id != nil && (len(m.id) > 1024 || !slices.Contains([]jx.Type{jx.String, jx.Number}, m.id.Type())):
		m.id, m.fault = nil, badRequest(codeInvalidRequest, "Invalid request: id must be a short string or a number")
	case version != "2.0":
		m.fault = badRequest(codeInvalidRequest, `Invalid request: jsonrpc must be "2.0"`)
	case m.method == "":
		m.fault = badRequest(codeInvalidRequest, "Invalid request: method must be a string")
	}
	return err
}

func (p *params) read(d *jx.Decoder) error {
	if kind := d.Next(); kind != jx.Object {
		p.malformed = kind != jx.Null
		return d.Skip()
	}
	return d.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		if string(key) == "arguments" { // possibly large, and the tool checks its depth
			p.arguments, err = d.Raw()
			return err
		}
		value, err := jsonbind.RawValue(d, 2)
		switch string(key) {
		case "name":
			p.name = text(value)
		case "uri":
			p.uri = text(value)
		case "protocolVersion":
			p.protocolVersion = text(value)
		case "ref":
			p.ref = value
		case "argument":
			p.argument = value
		case "requestId":
			p.requestID = value
		case "_meta":
			if err == nil && value.Type() == jx.Object {
				return jx.DecodeBytes(value).ObjBytes(p.readMeta)
			}
		}
		return err
	})
}

func (p *params) readMeta(d *jx.Decoder, key []byte) error {
	value, err := d.Raw()
	switch string(key) {
	case "io.modelcontextprotocol/protocolVersion":
		p.metaVersion, p.hasMetaVersion = text(value), true
	case "io.modelcontextprotocol/clientCapabilities":
		p.hasCapabilities = value.Type() == jx.Object
	}
	return err
}

// text returns a JSON string's contents, or "" for any other value.
func text(value jx.Raw) string {
	contents, _ := jx.DecodeBytes(value).Str()
	return contents
}
