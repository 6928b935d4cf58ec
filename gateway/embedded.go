package gateway

import (
	"net/http"
	"net/http/httptest"
)

// handlerTransport reaches a gateway in this process, without a socket that
// another process could use.
type handlerTransport struct{ handler http.Handler }

func (t handlerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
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
