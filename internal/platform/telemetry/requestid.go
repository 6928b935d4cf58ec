package telemetry

import (
	"math/rand/v2"
	"regexp"
	"strconv"
)

var plainID = regexp.MustCompile(`^[\w.-]{1,40}$`)

// RequestID returns the caller's own id if it is fit for a log, else a new one.
// It is too short to be a key or a token pasted into the wrong header.
func RequestID(offered string) string {
	if offered != "" && plainID.MatchString(offered) {
		return offered
	}
	return strconv.FormatUint(rand.Uint64()|1<<63, 16)
}
