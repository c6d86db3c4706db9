#include "Arduino.h"

int main(int, char **)
{
    setup();
    loop();
}
