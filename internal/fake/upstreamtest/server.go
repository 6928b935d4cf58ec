// Package upstreamtest serves a driver's fake on loopback, makes it fail in the
// ways that real services do, and holds it to a published spec.
package upstreamtest

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Request is one that the server received.
type Request struct {
	Method, Path string
	Query        url.Values
	Header       http.Header
	Body         []byte
}

// matches reads a pattern such as "POST /v2/orders": an optional method, and
// optional text that the path must contain. "" matches everything.
func (r Request) matches(pattern string) bool {
	for part := range strings.FieldsSeq(pattern) {
		if part != r.Method && !strings.Contains(r.Path, part) {
			return false
		}
	}
	return true
}

// Fault answers in place of the fake. Calling run lets the fake act, and throws its reply away.
type Fault func(w http.ResponseWriter, r *http.Request, run func())

// DropReply lets the fake act, then cuts the connection.
func DropReply(_ http.ResponseWriter, _ *http.Request, run func()) {
	run()
	panic(http.ErrAbortHandler)
}

// DropRequest cuts the connection before the fake sees anything.
func DropRequest(http.ResponseWriter, *http.Request, func()) { panic(http.ErrAbortHandler) }

// Hang lets the fake act, then says nothing until the client gives up.
func Hang(_ http.ResponseWriter, r *http.Request, run func()) {
	run()
	<-r.Context().Done()
}

// Answer gives a fixed reply, with headers as name, value, name, value. The fake does not act.
func Answer(status int, body string, headers ...string) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ func()) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// TooManyRequests answers 429, with Retry-After unless that is empty.
func TooManyRequests(retryAfter string) Fault {
	if retryAfter == "" {
		return Answer(http.StatusTooManyRequests, "Too Many Requests")
	}
	return Answer(http.StatusTooManyRequests, "Too Many Requests", "Retry-After", retryAfter)
}

// HTMLPage answers as a proxy does.
func HTMLPage(status int) Fault {
	return Answer(status, "<!DOCTYPE html>\n<html><body><h1>Will be right back</h1></body></html>", "Content-Type",
		"text/html")
}

// AfterActing lets the fake act, then answers with another fault.
func AfterActing(fault Fault) Fault {
	return func(w http.ResponseWriter, r *http.Request, run func()) {
		run()
		fault(w, r, func() {})
	}
}

// Server is a fake on loopback. It runs the fake for one request at a time, so that needs no lock of its own.
type Server struct {
	URL string

	t      testing.TB
	server *httptest.Server
	// fakeMu guards the fake's state.
	fakeMu sync.Mutex
	fake   http.Handler

	mu       sync.Mutex
	requests []Request
	faults   []*plannedFault
	spec     *Spec
}

// Streamer is a fake that also takes WebSocket connections, or requests for a path that ends in /stream.
// ServeStream runs beside other requests, with no lock.
type Streamer interface {
	ServeStream(w http.ResponseWriter, r *http.Request)
}

// WithStreams makes a Streamer of two handlers.
type WithStreams struct {
	http.Handler
	Streams http.Handler
}

// ServeStream implements Streamer.
func (f WithStreams) ServeStream(w http.ResponseWriter, r *http.Request) { f.Streams.ServeHTTP(w, r) }

type plannedFault struct {
	pattern string
	left    int // negative for no end
	fault   Fault
}

// NewServer serves a fake until the test ends.
func NewServer(t testing.TB, fake http.Handler) *Server {
	s := &Server{t: t, fake: fake}
	s.server = httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = s.server.URL
	t.Cleanup(s.Close)
	return s
}

// Close stops the server, so that connections are refused.
func (s *Server) Close() {
	s.server.CloseClientConnections()
	s.server.Close()
}

// Do runs a function while no request does, for a test to read or change the fake's state.
func (s *Server) Do(change func()) {
	s.fakeMu.Lock()
	defer s.fakeMu.Unlock()
	change()
}

// Once applies a fault to the next request that matches a pattern such as
// "POST /orders": an optional method, and optional text that the path contains.
func (s *Server) Once(pattern string, fault Fault) { s.plan(&plannedFault{pattern, 1, fault}) }

// Always applies a fault to every request that matches, until Mend.
func (s *Server) Always(pattern string, fault Fault) { s.plan(&plannedFault{pattern, -1, fault}) }

func (s *Server) plan(fault *plannedFault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, fault)
}

// Mend removes every fault.
func (s *Server) Mend() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = nil
}

// Requests returns those received that match a pattern, oldest first, faults included.
func (s *Server) Requests(pattern string) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool { return !r.matches(pattern) })
}

// Count is the number of Requests.
func (s *Server) Count(pattern string) int { return len(s.Requests(pattern)) }

// Follow fails the test for each later request, or reply of the fake, that breaks the spec.
func (s *Server) Follow(spec *Spec) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spec = spec
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	fault, spec := s.receive(Request{r.Method, r.URL.Path, r.URL.Query(), r.Header.Clone(), body})
	isStream := r.Header.Get("Upgrade") != "" || strings.HasSuffix(r.URL.Path, "/stream")
	if streams, ok := s.fake.(Streamer); ok && fault == nil && isStream {
		streams.ServeStream(w, r)
		return
	}
	reply := httptest.NewRecorder()
	run := func() {
		r.Body = io.NopCloser(bytes.NewReader(body))
		s.Do(func() { s.fake.ServeHTTP(reply, r) })
		if spec == nil {
			return
		}
		if err := spec.Check(r, body, reply); err != nil {
			s.t.Errorf("%s %s: %v", r.Method, r.URL, err)
		}
	}
	if fault != nil {
		fault(w, r, run)
		return
	}
	run()
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes())
}

func (s *Server) receive(request Request) (Fault, *Spec) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	for _, planned := range s.faults {
		if planned.left != 0 && request.matches(planned.pattern) {
			planned.left--
			return planned.fault, s.spec
		}
	}
	return nil, s.spec
}

// JSON writes a fake's reply.
func JSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if err := json.NewEncoder(w).Encode(body); err != nil {
		panic(err)
	}
}
