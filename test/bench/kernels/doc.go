// Package kernels measures the indicators beside TA-Lib's C library, and against
// themselves as the bars and the windows grow. The binary does not import it.
//
// The parts that call TA-Lib need glibc and the build tag talib. bash .ci/bench Kernels installs it and runs them.
package kernels
