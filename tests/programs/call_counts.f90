! A recursive function in a module: fibonacci(15) makes 1,973 calls.
module numbers
   implicit none
contains
   recursive function fibonacci(n) result(value)
      integer, intent(in) :: n
      integer :: value
      value = n
      if (n > 1) value = fibonacci(n - 1) + fibonacci(n - 2)
   end function
end module

program counts
   use numbers
   implicit none
   if (fibonacci(15) /= 610) error stop
end program
