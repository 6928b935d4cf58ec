package memory

// BallastBytes count as live heap but are never touched, so they are not resident.
const BallastBytes = 16 << 20

var ballast []byte

// CollectLessOften lets BallastBytes more garbage build up between collections. With a live heap of a
// few megabytes, the collector would otherwise run every few hundred small calls, and at start-up.
func CollectLessOften() {
	if ballast == nil {
		ballast = make([]byte, BallastBytes)
	}
}
