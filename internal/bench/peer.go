package bench

import (
	"log/slog"
	"net"
	"net/http"
	"os"

	"github.com/tickside/tickside/internal/platform/memory"
)

// ServePeer serves a peer on a free loopback port. It logs the port, and sets the collector, as tickside serve does.
func ServePeer(handler http.Handler) error {
	memory.TuneCollector()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	slog.New(slog.NewJSONHandler(os.Stderr, nil)).Info("listening", "url", "http://"+listener.Addr().String())
	return http.Serve(listener, handler)
}
