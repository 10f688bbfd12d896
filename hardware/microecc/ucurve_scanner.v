// Counts through the words of a slot, low word first, once or twice.
//
// The word `read_index` is addressed from the cycle after `start` on. One cycle later it is
// `arriving` from the banks, and after another it is `valid` in the ALU's operand registers.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_scanner (
    input  wire                            clk,
    input  wire                            reset,
    input  wire                            start,
    input  wire                            twice,

    output reg  [`UCURVE_ADDRESS_BITS-1:0] read_index,

    output reg                             arriving,
    output reg  [`UCURVE_ADDRESS_BITS-1:0] arriving_index,

    output reg                             valid, first, last, final_pass,
    output reg  [`UCURVE_ADDRESS_BITS-1:0] index
);
    localparam [`UCURVE_ADDRESS_BITS-1:0] LAST = `UCURVE_WORDS - 1;

    reg  reading, second_pass, arriving_in_final_pass;
    wire reading_last = read_index == LAST;
    wire reading_final_pass = second_pass || !twice;

    always @(posedge clk) begin
        if (start) begin
            {reading, second_pass} <= 2'b10;
            read_index <= 0;
        end else if (reading && reading_last) begin
            {reading, second_pass} <= {!reading_final_pass, 1'b1};
            read_index <= 0;
        end else if (reading) begin
            read_index <= read_index + 1'b1;
        end

        {arriving, arriving_in_final_pass} <= {reading, reading_final_pass};
        arriving_index <= read_index;

        {valid, final_pass} <= {arriving, arriving_in_final_pass};
        {first, last} <= {arriving_index == 0, arriving_index == LAST};
        index <= arriving_index;

        if (reset) {reading, arriving, valid} <= 3'b000;
    end
endmodule

`default_nettype wire
