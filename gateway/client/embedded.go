package client

import (
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
)

// handlerTransport reaches a gateway in this process, without a socket that
// another process could use.
type handlerTransport struct{ handler http.Handler }

func (t handlerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if trace := httptrace.ContextClientTrace(request.Context()); trace != nil && trace.GotConn != nil {
		trace.GotConn(httptrace.GotConnInfo{}) // as a real transport reports, before it sends
	}
	recorder := httptest.NewRecorder()
	done := make(chan struct{})
	go func() { // so that a time-out returns even if the handler is stuck
		defer close(done)
		t.handler.ServeHTTP(recorder, request.Clone(request.Context()))
	}()
	select {
	case <-done:
		return recorder.Result(), nil
	case <-request.Context().Done():
		return nil, request.Context().Err()
	}
}
